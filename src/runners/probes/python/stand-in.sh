# Stands in for a program that starts Python. A recipe may have replaced PYTHONPATH, so the probe is put back on it.
probe=${0%/stand-ins/*}
rest=$PATH: PATH=
while [ -n "$rest" ]; do
  case ${rest%%:*} in
    "$probe"/stand-ins/*) ;;
    *) PATH=$PATH${rest%%:*}: ;;
  esac
  rest=${rest#*:}
done
PATH=${PATH%:}
if [ -n "${FAK_REPORTS-}" ]; then export PYTHONPATH="$probe/site${PYTHONPATH:+:$PYTHONPATH}"; fi
exec "${0##*/}" "$@"
