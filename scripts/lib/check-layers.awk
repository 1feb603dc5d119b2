# Reports each include that goes against the folders' order in docs/architecture.md.

function folder_of(path, parts) {
    split(path, parts, "/")
    return parts[1] "/" parts[2]
}

function level_of(folder) { return folder in level ? level[folder] : top }

function object(why) {
    printf "%s:%d: %s\n", FILENAME, FNR, why
    failed = 1
}

BEGIN {
    level["common/sys"] = 0
    level["common/cgroup"] = level["common/docker"] = level["common/slurm"] = 1
    level["common/state"] = level["common/diagnose"] = 2
    level["common/recover"] = level["common/rules"] = 3
    top = 4
}

FILENAME ~ /^tests\// || $1 != "#include" { next }

{
    from = folder_of(FILENAME)
    header = substr($2, 2, length($2) - 2)
}

header ~ /^(slurm|src)\// && from != "common/slurm" { object("only common/slurm includes Slurm's headers") }

header ~ /^(common|plugins|tools|tests)\// {
    to = folder_of(header)
    if (to != from && level_of(to) >= level_of(from)) object(from " must not include " to)
}

END { exit failed }
