package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"testing"
)

func TestNothingOutlivesItsGroup(t *testing.T) {
	for name, c := range map[string]struct {
		script      string
		ask, breach bool
		code        int
		last        string
	}{
		"it ends":           {script: `sleep 600 & echo; exit 7`, code: 7},
		"it is asked":       {script: `trap 'printf bye; exit 3' TERM; sleep 600 & echo; wait`, ask: true, code: 3, last: "bye"},
		"the gate breaks":   {script: `trap 'printf published' TERM; sleep 600 & echo; wait`, breach: true, code: 137},
		"asked, and broken": {script: `trap '' TERM; sleep 600 & echo; wait`, ask: true, breach: true, code: 137},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, ask := context.WithCancel(t.Context())
			gate, breach := context.WithCancel(t.Context())
			defer ask()
			defer breach()
			output, input, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer output.Close()
			last := make(chan []byte)
			go func() {
				lines := bufio.NewReader(output)
				if _, _ = lines.ReadString('\n'); c.ask {
					ask()
				}
				if c.breach {
					breach()
				}
				rest, _ := io.ReadAll(lines) // which ends once no process has the pipe open
				last <- rest
			}()
			cmd := exec.Command("sh", "-c", c.script)
			cmd.Stdout = input
			code, err := exitCodeOf(cmd, runInGroup(ctx, gate, cmd))
			input.Close()
			if said := string(<-last); code != c.code || err != nil || said != c.last {
				t.Errorf("exit code %d, last words %q, error: %v", code, said, err)
			}
		})
	}
}

func TestCommandThatCannotRunIsAnError(t *testing.T) {
	for _, program := range []string{"no-such-program", "./no-such-file", t.TempDir()} {
		cmd := exec.Command(program)
		if _, err := exitCodeOf(cmd, runInGroup(t.Context(), t.Context(), cmd)); err == nil {
			t.Errorf("%s ran", program)
		}
	}
}
