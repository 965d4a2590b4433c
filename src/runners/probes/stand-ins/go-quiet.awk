# Turns the verbose output of Go's tests into the plain one, where only a test that fails shows its log.
/^=== (RUN|CONT|NAME|PAUSE|ATTR) / { test = $3; next }
/^ *--- FAIL: / { print; show($3); test = ""; next }
match($0, / *--- (PASS|SKIP): [^ ]+ \([0-9.]+s\)$/) {
  printf "%s", substr($0, 1, RSTART - 1)
  lines[$(NF - 1)] = 0
  test = ""
  next
}
test != "" && /^    / { logged[test, ++lines[test]] = $0; next }
{ print }
END { for (name in lines) show(name) }

function show(name, line) {
  for (line = 1; line <= lines[name]; line++) print logged[name, line]
  lines[name] = 0
}
