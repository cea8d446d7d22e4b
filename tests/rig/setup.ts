// Runs before each test file. A test that imports the same module gets what that module has put aside.
import "./environment.ts";
