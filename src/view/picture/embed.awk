# Turns the files of share/page into C strings, so that the program needs no file at run time:
#     awk -f embed.awk name=FIRST FILE... name=SECOND FILE...
# JavaScript modules under one name become one script: they lose their import and export words,
# and share a scope.

function quoted(line,    out, at) {
	while ((at = match(line, /["\\?]/))) {
		out = out substr(line, 1, at - 1) "\\" substr(line, at, 1)
		line = substr(line, at + 1)
	}
	return "\"" out line "\\n\""
}

BEGIN { print "#include \"view/picture/assets.h\"" }

name != started {
	print (started ? ";" : "") "\nconst char asset_" name "[] ="
	started = name
}

/^import / { importing = 1 }
importing { importing = !/;$/; next }

{
	sub(/^export /, "")
	print quoted($0)
}

END { print ";" }
