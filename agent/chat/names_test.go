package chat

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
)

func take(t *testing.T, names Names, base string) (string, io.Closer) {
	session, hold, err := names.Take(base)
	if err != nil {
		t.Error(err)
	}
	t.Cleanup(func() { _ = hold.Close() })
	return session, hold
}

func TestChatsAtOnceGetTheirOwnNames(t *testing.T) {
	names, got := Names(t.TempDir()+"/chats"), make([]string, 4)
	var chats sync.WaitGroup
	for i := range got {
		chats.Go(func() { got[i], _ = take(t, names, "shop") })
	}
	chats.Wait()
	if slices.Sort(got); !slices.Equal(got, []string{"shop", "shop-2", "shop-3", "shop-4"}) {
		t.Errorf("got %q", got)
	}
	if session, _ := take(t, names, "Shop"); session != "Shop" {
		t.Errorf("a name in another case became %q", session)
	}
}

func TestNameIsHeldUntilItsLastChatEnds(t *testing.T) {
	names := Names(t.TempDir())
	_, first := take(t, names, "shop")
	second, err := names.Share("shop")
	if err != nil {
		t.Fatal(err)
	}
	if _ = first.Close(); !names.Held("shop") {
		t.Error("free while one chat has it")
	}
	if _ = second.Close(); names.Held("shop") {
		t.Error("held by no chat")
	}
}

func TestKilledChatFreesItsName(t *testing.T) {
	if dir := os.Getenv("CHAT_TO_KILL"); dir != "" {
		session, _ := take(t, Names(dir), "shop")
		fmt.Println(session)
		_, _ = io.ReadAll(os.Stdin)
		return
	}
	names := Names(t.TempDir())
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "CHAT_TO_KILL="+string(names))
	_, _ = child.StdinPipe()
	out, _ := child.StdoutPipe()
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	theirs, _ := bufio.NewReader(out).ReadString('\n')
	beside, _ := take(t, names, "shop")
	_, _ = child.Process.Kill(), child.Wait()
	if after, _ := take(t, names, "shop"); theirs != "shop\n" || beside != "shop-2" || after != "shop" {
		t.Errorf("the child had %q; beside it came %q, and after it %q", theirs, beside, after)
	}
}
