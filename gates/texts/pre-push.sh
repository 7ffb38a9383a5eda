diffmut_updates=$(cat)
printf '%s\n' "$diffmut_updates" | diffmut pre-push || exit
# The rest of this hook may want the same lines.
[ -z "$diffmut_updates" ] || exec <<UPDATES
$diffmut_updates
UPDATES
