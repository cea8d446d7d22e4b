// Takes from the tests' environment what only slows them down, or leads out of their own folders.

/** Node reads these certificates at every start, which takes longer than most of the sample tests do. */
export const CERTIFICATES = { NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS };
delete process.env.NODE_EXTRA_CA_CERTS;

// `npm test` names the machine's user's own files in these, and the tests have an empty home.
for (const name of ["npm_config_userconfig", "npm_config_cache"]) delete process.env[name];

// Vitest sets this, and Rake would take it for the name of a test file.
delete process.env.TEST;

// The samples need none of the machine's pytest plugins, and loading those can take a second at each run.
process.env.PYTEST_DISABLE_PLUGIN_AUTOLOAD = "1";
