<?php
// No flag switches off a `stopOnFailure` in PHPUnit's config. So PHPUnit gets a copy of the config without it.
// The config's paths begin at its folder, so the copy lies among links to all that the folder holds.
return function (array $args, string $folder): array {
    $place = ".";
    $otherArgs = $args;
    foreach ($args as $index => $arg) {
        if (!preg_match('~^(?:-c|--configuration=?)(.*)$~', $arg, $match)) continue;
        $place = $match[1] ?: $args[$index + 1];
        array_splice($otherArgs, $index, $match[1] ? 1 : 2);
        break;
    }
    $candidates = [$place, "$place/phpunit.xml", "$place/phpunit.dist.xml", "$place/phpunit.xml.dist"];
    $config = current(array_filter($candidates, "is_file"));
    if (!$config) return $args;
    $text = preg_replace('~\sstopOn\w+\s*=\s*["\'](true|1)["\']~i', "", file_get_contents($config), -1, $removed);
    if ($removed === 0) return $args;

    $home = dirname(realpath($config));
    mkdir($folder);
    foreach (array_diff(scandir($home), [".", ".."]) as $name) symlink("$home/$name", "$folder/$name");
    $copy = tempnam($folder, "phpunit-");
    file_put_contents($copy, $text);
    return array_merge($otherArgs, ["--configuration", $copy]);
};
