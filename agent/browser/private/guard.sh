# Usage: sh -c "$(cat guard.sh)" sh FOLDER CHROME [FLAG...], as the leader of a new process group.
# Runs Chrome until it ends or standard input closes, which that does however the agent ends. Then
# it deletes the folder and ends this group, which has nothing else in it.
# Chrome has both ends of its input, and is killed outright: at the end of its pipe or in an orderly exit,
# it would send the writes that wait for the person.
folder=$1
shift
"$@" </dev/null &
chrome=$!
exec 3<&- 4>&- 5>&- 6<&0
trap '' TERM

finish() {
	rm -rf "$folder" || { sleep 1 && rm -rf "$folder"; } # A helper may have been writing.
	kill -KILL 0
}

{
	read -r _ <&6
	kill -KILL "$chrome"
	kill -TERM 0
	kill -CONT 0
	sleep 3 # for a Chrome that takes no notice
	finish
} &
wait "$chrome"
kill -TERM 0
finish
