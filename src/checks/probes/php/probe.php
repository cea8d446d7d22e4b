<?php
// Loaded into every PHP process of a check. In PHPUnit or Pest it asks for a JUnit report, also behind `composer test`.
(function () {
    $reports = getenv("LOOPCRAFT_REPORTS");
    $args = $_SERVER["argv"] ?? [];
    if (!$reports || !preg_match('~(^|/)(phpunit|pest)[\d.-]*(\.phar)?$~', $args[0] ?? "")) return;
    // A runner that the tests start must not report.
    putenv("LOOPCRAFT_REPORTS");
    // An old failure would hide every later test.
    $args = array_values(preg_grep('~^--stop-on-~', $args, PREG_GREP_INVERT));
    if (getenv("LOOPCRAFT_WAS_STOPPED")) {
        $withoutStopping = require __DIR__ . "/without-stopping.php";
        $args = $withoutStopping($args, "$reports/.php-" . getmypid());
    }
    $_SERVER["argv"] = array_merge($args, ["--log-junit", "$reports/php-" . getmypid() . ".xml"]);
})();
