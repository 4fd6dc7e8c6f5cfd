# tabwarden's watchdog: SECONDS WAKE_AT KILL_AT
#
# It asks its parent a question on stdout every few seconds, and SIGUSR1 is the answer. Only the
# parent reads that pipe, so an echo that succeeds proves that the pid is still the parent's.
trap 'missed=0' USR1
missed=0
while echo "$missed"; do
	case $missed in
	"$2") kill -CONT "$PPID" ;;
	"$3") kill -KILL "$PPID" ;;
	esac
	missed=$((missed + 1))
	sleep "$1" || exit
done
