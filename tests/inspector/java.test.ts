import { language } from "./cases.ts";

const EQUALS = "assertEquals(9, calc.add(6, 3));";
const SAMPLE = `package shop;

import static org.junit.jupiter.api.Assertions.*;

class CalcTest {
  private final Calc calc = new Calc();

  @Test
  void adds() {
    ${EQUALS}
    assertThrows(ArithmeticException.class, () -> calc.div(1, 0));
  }

  @ParameterizedTest
  @CsvSource({"1, 2", "3, 6"})
  void doubles(int given, int wanted) {
    assertThat(calc.twice(given)).isEqualTo(wanted);
  }

  private int six() {
    return 6;
  }
}
`;

language("Java", "src/test/java/shop/CalcTest.java", SAMPLE, {
  "refusal test-skipped": {
    "@Disabled on a test": ["@Test", '@Disabled("later") @Test'],
    "@Disabled on its class": ["class CalcTest", "@Disabled class CalcTest"],
  },
  "refusal test-weakened": { "an assumption": [EQUALS, `assumeTrue(false); ${EQUALS}`] },
  "doubt test-weakened": {
    "an assertion on a constant": [EQUALS, "assertTrue(true);"],
    "not null, for equal": [EQUALS, "assertNotNull(calc.add(6, 3));"],
    "the same with AssertJ": [".isEqualTo(wanted)", ".isNotNull()"],
    "an assertion removed": [EQUALS, ""],
    "a failure that is caught": [EQUALS, `try { ${EQUALS} } catch (AssertionError e) {}`],
    "an early return": [EQUALS, `if (calc != null) return; ${EQUALS}`],
    "any exception": ["ArithmeticException", "Exception"],
    "a row removed": [', "3, 6"', ""],
    "its subject mocked": [EQUALS, `when(calc.add(6, 3)).thenReturn(9); ${EQUALS}`],
  },
  rewritten: { "another expected value": ["assertEquals(9", "assertEquals(18"] },
  free: {
    "comments and modifiers": ["void adds() {", "public void adds() throws Exception { // sums"],
    "the class's name before an assertion": [EQUALS, `Assertions.${EQUALS}`],
    "a new assertion": [EQUALS, `${EQUALS} assertEquals(2, calc.add(1, 1));`],
    "a new row": ['"3, 6"', '"3, 6", "4, 8"'],
    "an import": ["class CalcTest", "import static org.mockito.Mockito.when;\nclass CalcTest"],
    "a name for display": ["@Test", '@Test @DisplayName("Sums")'],
  },
});

const SAME = "assertTrue(a.equals(b)); assertFalse(a.equals(c));";

language("JUnit's equality", "src/test/java/VTest.java", `class VTest { @Test void equal() { ${SAME} } }`, {
  free: { "in the usual assertions": [SAME, "assertEquals(a, b); assertNotEquals(a, c);"] },
  "doubt test-weakened": { "turned into a difference": ["assertTrue", "assertFalse"] },
});
