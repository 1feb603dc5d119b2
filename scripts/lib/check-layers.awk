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
    level["common/cgroup"] = level["common/slurm"] = 1
    level["common/state"] = 2
    level["common/mounts"] = level["common/rules"] = level["common/clients"] = 3
    top = 4
}

FILENAME ~ /^tests\// || $1 != "#include" { next }

{
    from = folder_of(FILENAME)
    header = substr($2, 2, length($2) - 2)
}

header ~ /^(slurm|src)\// && FILENAME !~ /\/(slurm|clients)\// { object("only a folder named slurm or clients includes Slurm's headers") }

header ~ /^common\/clients\// && FILENAME ~ /^plugins\// { object("a plugin must not include common/clients") }

FILENAME ~ /\/slurmd\// && header ~ /\/slurmstepd\// || FILENAME ~ /\/slurmstepd\// && header ~ /\/slurmd\// {
    object("slurmd's code and slurmstepd's must not include each other")
}

header ~ /^(common|plugins|tools|tests)\// {
    to = folder_of(header)
    if (to != from && level_of(to) >= level_of(from)) object(from " must not include " to)
}

END { exit failed }
