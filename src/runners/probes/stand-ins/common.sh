# What the stand-ins share. Each has a directory of its own, which is on PATH only where the real program is too.

# From here on, the program's name means the real one.
leave_path() {
  given_path=$PATH
  PATH=:$PATH:
  while case $PATH in *":${0%/*}:"*) ;; *) false ;; esac do
    PATH=${PATH%%":${0%/*}:"*}:${PATH#*":${0%/*}:"}
  done
  PATH=${PATH#:}
  PATH=${PATH%:}
}

# begin RUNNER ARGUMENT...: sets $run, which starts the name of each file of this run. The tests see no $FAK_REPORTS.
begin() {
  run=$(mktemp "$FAK_REPORTS/$1.XXXXXX") || exit
  shift
  { printf '%s\0' "$PWD" "$0" "$@" ''; PATH=$given_path env -0; } >"$run.again"
  printf '%s\n' "$@" >"$run.args"
  unset FAK_REPORTS
}

# Runs a command, copies its output to $run.out and $run.err, and sets $status. A reader that leaves, such as `head`,
# does not cut the copies short.
record() {
  { { "$@" 2>&1 >&9 9>&-; echo $? >"$run.exit"; } | copy "$run.err" >&2; } 9>&1 | copy "$run.out"
  read -r status <"$run.exit" || status=1
}

copy() {
  trap '' PIPE
  tee "$1" 2>/dev/null
}

# has WORD ARGUMENT...: whether one of the arguments is this word.
has() {
  word=$1
  shift
  for each do [ "$each" = "$word" ] && return; done
  return 1
}

# Appends to $run.$1 each file that the arguments for `find` select and that this run wrote: NUL, path, NUL, text.
keep_written() {
  kept=$run.$1
  shift
  find "$@" -type f -newer "$run.args" -exec sh -c 'for file do printf "\0%s\0" "$file"; cat "$file"; done' sh {} + \
    >>"$kept" 2>/dev/null
}
