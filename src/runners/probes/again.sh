# again.sh RECORDS NAME=value...: starts each runner that left a `.again` file in RECORDS once more, with these variables.
for record in "$1"/*.again; do
  [ -f "$record" ] || continue
  fields=()
  while IFS= read -r -d '' field; do
    # An argument may be empty too, but no variable is. So the last empty field is the one between them.
    [ -n "$field" ] || divider=${#fields[@]}
    fields+=("$field")
  done <"$record"
  (cd "${fields[0]}" && exec env -i -- "${fields[@]:divider+1}" "${@:2}" "${fields[@]:1:divider-1}")
done
