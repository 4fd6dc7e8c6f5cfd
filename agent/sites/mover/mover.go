// Package mover takes finished downloads from where Chrome put them to where a client wants them.
package mover

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/otiai10/copy"

	"tabwarden/agent/model/health"
	"tabwarden/agent/model/latest"
)

const (
	// A Mac blocks a service that touches Downloads, until someone answers its privacy prompt.
	openTimeout = 5 * time.Second
	remember    = time.Minute // where a download went, because each client of a session wants the file
)

var errBlocked = errors.New("the system did not answer, and may be asking for permission")

// Order says where a download is to go.
type Order struct {
	GUID, From string
	To         string // It gets a number if another file has the name.
}

// Mover moves downloads. Its zero value is ready.
type Mover struct {
	// Refusal is the folder that was last kept from us, until it opens again.
	Refusal latest.Value[*fs.PathError]

	open   func(folder string) error // stands in for a privacy prompt in a test
	recent sync.Map                  // of *move, by guid
}

type move struct {
	done  chan struct{}
	order Order
	path  string
	err   error
}

// Move carries out an order, and returns where the file is. The first order for a download moves
// it, and any other gets a copy.
func (m *Mover) Move(ctx context.Context, order Order) (path string, first bool, err error) {
	entry, known := m.recent.LoadOrStore(order.GUID, &move{done: make(chan struct{}), order: order})
	earliest := entry.(*move)
	if !known {
		go func() { // It may never return, and so is nobody's to wait for.
			defer close(earliest.done)
			earliest.path, earliest.err = m.move(order)
			time.AfterFunc(remember, func() { m.recent.Delete(order.GUID) })
		}()
	}
	select {
	case <-earliest.done:
	case <-ctx.Done():
		return order.From, !known, ctx.Err()
	}
	if earliest.err != nil || earliest.order == order {
		return earliest.path, !known, earliest.err
	}
	if sameFile(earliest.path, order.To) {
		return order.To, false, nil
	}
	path, err = reserve(order)
	if err != nil {
		return earliest.path, false, err
	}
	return path, false, copy.Copy(earliest.path, path)
}

// Knows says whether there has lately been an order for a download.
func (m *Mover) Knows(guid string) bool {
	_, known := m.recent.Load(guid)
	return known
}

func (m *Mover) move(order Order) (string, error) {
	if order.From == order.To {
		return order.To, nil
	}
	for _, folder := range []string{filepath.Dir(order.From), filepath.Dir(order.To)} {
		if err := m.reach(folder); err != nil {
			return order.From, err
		}
	}
	if sameFile(order.From, order.To) {
		return order.To, nil
	}
	to, err := reserve(order)
	if err != nil {
		return order.From, err
	}
	if err := os.Rename(order.From, to); err == nil {
		return to, nil
	}
	if err := copy.Copy(order.From, to); err != nil { // The folder may be on another disk.
		return order.From, err
	}
	if err := os.Remove(order.From); err != nil {
		slog.Warn("a download is also where Chrome put it", "error", err)
	}
	return to, nil
}

// sameFile sees through a folder that has two names.
func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// reach makes a folder if need be, and opens it. It notes whether the system keeps it from us.
func (m *Mover) reach(folder string) error {
	opened := make(chan error, 1)
	open := openFolder
	if m.open != nil {
		open = m.open
	}
	go func() { opened <- open(folder) }()
	err := errBlocked
	select {
	case err = <-opened:
	case <-time.After(openTimeout):
	}
	if errors.Is(err, errBlocked) || errors.Is(err, fs.ErrPermission) {
		m.Refusal.Set(&fs.PathError{Op: "open", Path: folder, Err: err})
	} else if refusal := m.Refusal.Get(); refusal != nil && refusal.Path == folder {
		m.Refusal.Set(nil)
	}
	return err
}

func openFolder(folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	file, err := os.Open(folder)
	if err != nil {
		return err
	}
	return file.Close()
}

// reserve returns the path for an order: its own, or the first free one of name-1, name-2…
func reserve(order Order) (string, error) {
	if err := os.MkdirAll(filepath.Dir(order.To), 0o700); err != nil {
		return "", err
	}
	ext := filepath.Ext(order.To)
	for n, path := 1, order.To; ; n, path = n+1, fmt.Sprintf("%s-%d%s", strings.TrimSuffix(order.To, ext), n, ext) {
		file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			return path, file.Close()
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
}

// Problems names a folder that is kept from us.
func (m *Mover) Problems() []health.Problem {
	switch refusal := m.Refusal.Get(); {
	case refusal == nil:
		return nil
	case errors.Is(refusal, errBlocked):
		return []health.Problem{health.PrivacyRefused.With(refusal.Path)}
	default:
		return []health.Problem{health.OfFile(refusal)}
	}
}

// Examine tries that folder again.
func (m *Mover) Examine(context.Context) ([]health.Problem, error) {
	if refusal := m.Refusal.Get(); refusal != nil {
		_ = m.reach(refusal.Path) // It notes the outcome.
	}
	return m.Problems(), nil
}

// Repair tries that folder again, since only the person can grant it.
func (m *Mover) Repair(ctx context.Context, _ string) ([]string, error) {
	_, err := m.Examine(ctx)
	return nil, err
}
