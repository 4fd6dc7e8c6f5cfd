package agent

import (
	"io"
	"log/slog"
	"os"

	"gopkg.in/natefinch/lumberjack.v2"

	"tabwarden/agent/home/config"
	"tabwarden/launchd"
)

// logToFile sends the log to a file that rotates, and to the terminal if there may be one. A
// service's own output never rotates, so it is left for crashes.
func logToFile(home config.Home) io.Closer {
	_ = os.MkdirAll(home.Path(config.LogDir), 0o700)
	file := &lumberjack.Logger{Filename: home.Path(config.AgentLog), MaxSize: 5, MaxBackups: 3}
	handlers := []slog.Handler{slog.NewTextHandler(file, nil)}
	if !launchd.Supervised() {
		handlers = append(handlers, slog.NewTextHandler(os.Stderr, nil))
	}
	slog.SetDefault(slog.New(slog.NewMultiHandler(handlers...)))
	return file
}
