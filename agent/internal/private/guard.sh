# Usage: sh -c "$(cat guard.sh)" sh FOLDER CHROME [FLAG...], as the leader of a new process group.
# Runs Chrome until standard input closes, which it does however the agent ends. Then it ends this
# group, which has nothing else in it, and deletes the folder.
folder=$1
shift
"$@" </dev/null &
chrome=$!
exec 3<&- 4>&- # Chrome alone holds its pipes, so that they close when it ends.
read -r _

trap '' TERM
kill -TERM 0
kill -CONT 0
finish() {
	rm -rf "$folder" || { sleep 1 && rm -rf "$folder"; } # A helper may have been writing.
	kill -KILL 0
}
{ sleep 3 && finish; } &
wait "$chrome"
finish
