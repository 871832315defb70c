# Lists the scripts of all formats for loaders/store/schema.c. Each `-- name:` block of a file in
# the folder of a format, such as schema/001/, is a script. They run in the order of their paths.
FNR == 1 {
    depth = split(FILENAME, folders, "/")
    format = folders[depth - 1] + 0
    if (format > newest) newest = format
    print "#include \"" FILENAME ".h\""
}

/^-- name: / { rows = rows " \\\n    {" format ", " $3 "_sql}," }

END {
    print "#define TD_CURRENT_FORMAT " newest
    print "#define TD_SCRIPTS" rows
}
