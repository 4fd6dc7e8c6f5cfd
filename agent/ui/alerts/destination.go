package alerts

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model/plain"
)

const (
	tryTimeout = 15 * time.Second
	maxAnswer  = 4096 // bytes that are read of a reply or of a command's errors
)

// A destination takes one alert. Its errors hold no secret.
type destination func(ctx context.Context, alert []byte) error

// errRejected is wrapped by the error about an alert that would fare no better in another try.
var errRejected = errors.New("it rejected an alert")

func destinations(home config.Home, settings config.Alerts) map[string]destination {
	all := map[string]destination{}
	if settings.Webhook != "" {
		all["webhook"] = func(ctx context.Context, alert []byte) error {
			return call(ctx, http.MethodPost, settings.Webhook, alert)
		}
	}
	if len(settings.Command) > 0 {
		all["command"] = func(ctx context.Context, alert []byte) error { return run(ctx, home, settings.Command, alert) }
	}
	return all
}

var client = &http.Client{
	Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
	// Following most redirects would turn the POST into a GET, and lose the alert with no error.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func call(ctx context.Context, method, address string, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("its address is not valid")
	}
	request.Header.Set("User-Agent", "tabwarden")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	reply, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		if failed.Timeout() {
			return fmt.Errorf("it did not answer within %s", tryTimeout)
		}
		return errors.New(causeOf(failed.Err, request.URL))
	} else if err != nil {
		return errors.New(causeOf(err, request.URL))
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, maxAnswer)
	// The reply's own words are left out, since they may repeat the address.
	switch code, status := reply.StatusCode, fmt.Sprint(reply.StatusCode, " ", http.StatusText(reply.StatusCode)); {
	case code/100 == 2:
		return nil
	case code/100 == 3:
		return fmt.Errorf("it answered %s, so give the address that it redirects to", status)
	case body != nil && (code == http.StatusBadRequest || code == http.StatusRequestEntityTooLarge || code == http.StatusUnprocessableEntity):
		return fmt.Errorf("%w with %s", errRejected, status)
	default:
		return fmt.Errorf("it answered %s", status)
	}
}

// causeOf leaves out the host too, which for some services is the secret.
func causeOf(err error, address *url.URL) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	return plain.Line(strings.ReplaceAll(withoutAddresses(err.Error()), address.Hostname(), "its host"), 200)
}

// run starts a command in the home. If it takes too long, all that it has started is killed.
func run(ctx context.Context, home config.Home, command []string, alert []byte) error {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	program := command[0]
	if rest, ok := strings.CutPrefix(program, "~/"); ok {
		program = os.Getenv("HOME") + "/" + rest
	}
	var complaint beginning
	cmd := exec.CommandContext(ctx, program, command[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = string(home), bytes.NewReader(alert), &complaint
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // It may leave something running.
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("it did not end within %s", tryTimeout)
	case cmd.ProcessState == nil && strings.Contains(program, " "):
		return errors.New(`it cannot be started: give the program and each argument in quotes of its own, as in ["sh", "-c", "…"]`)
	default:
		return errors.New(plain.Line(withoutArguments(strings.TrimSuffix(err.Error()+": "+strings.TrimSpace(string(complaint)), ": "), command), 300))
	}
}

// withoutArguments hides the secrets that a command may repeat as it fails.
func withoutArguments(text string, command []string) string {
	for word := range strings.FieldsSeq(strings.Join(command[1:], " ")) {
		if word = strings.Trim(word, `"'`); len(word) >= 12 {
			text = strings.ReplaceAll(text, word, "…")
		}
	}
	return withoutTokens(withoutAddresses(text))
}

// beginning keeps the first of what is written to it.
type beginning []byte

func (b *beginning) Write(data []byte) (int, error) {
	*b = append(*b, data[:min(len(data), maxAnswer-len(*b))]...)
	return len(data), nil
}
