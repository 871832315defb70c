# Completes the man page: the line @COMMANDS@ becomes what `program` tells in its --help.
function fail(message) {
    print "man.awk: " message >"/dev/stderr"
    exit 1
}

function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return "\\&" text
}

# The line has a flag, its value and its help. Two spaces end the value, or one if it is too long.
function print_flag(line,    flag, size, value) {
    match(line, /^  (-[a-z]+, )?--[^ ]+/)
    flag = substr(line, 3, RLENGTH - 2)
    line = substr(line, RLENGTH + 1)
    size = match(line, /  /) ? RSTART - 1 : index(substr(line, 2), " ")
    value = substr(line, 1, size)
    line = substr(line, size + 1)
    sub(/^ +/, "", line)
    print ".TP\n\\fB" roff(flag) "\\fI" roff(value) "\\fR\n" roff(line)
}

function print_command(name,    help, line) {
    help = program " " name " --help"
    while ((help | getline line) > 0) {
        if (sub(/^usage: /, "", line)) print ".SS " roff(line)
        else if (line ~ /^  -/) print_flag(line)
        else if (line != "") print roff(line)
    }
    close(help)
}

$0 == "@COMMANDS@" {
    while (((program " --help") | getline) > 0)
        if (/^  trenddb /) names[++count] = $2
    if (!count) fail(program " --help lists no command")
    for (i = 1; i <= count; i++) print_command(names[i])
    next
}

{ print }
