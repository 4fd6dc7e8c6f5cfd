package logins

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// errDamaged is the fault of a database's own content, unlike a full disk.
var errDamaged = errors.New("it is damaged")

// Cookie names one of a profile's cookies.
type Cookie struct {
	Domain, Name string
	lasts        bool // past the next start of Chrome
}

func cookiesIn(inner string) string {
	for _, name := range cookieStores {
		if path := filepath.Join(inner, name); exists(path) {
			return path
		}
	}
	return ""
}

// checkDatabases is for a copy, since opening a database finishes what a crash has left in its journal.
func checkDatabases(ctx context.Context, root string) error {
	var files []string
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files = append(files, path)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) { // It was a journal, and has been played back.
		return nil
	}
	for _, path := range files {
		switch name := filepath.Base(path); {
		case err != nil:
		case name == "CURRENT":
			err = checkLevelDB(path)
		case path == root && storeOf(name) == name || slices.Contains(files, path+"-wal"):
			err = query(ctx, path, "PRAGMA quick_check(1)", requireOK)
		}
	}
	return err
}

// checkLevelDB requires the list of a database's tables, without which Chrome deletes them all.
func checkLevelDB(current string) error {
	manifest, err := os.ReadFile(current)
	if name := strings.TrimSpace(string(manifest)); err == nil && (!strings.HasPrefix(name, "MANIFEST-") || !exists(filepath.Join(filepath.Dir(current), name))) {
		return errDamaged
	}
	return err
}

func requireOK(rows *sql.Rows) error {
	var verdict string
	if err := rows.Scan(&verdict); err != nil || verdict == "ok" {
		return err
	}
	return errDamaged
}

// readCookies is for a copy too.
func readCookies(ctx context.Context, path string) (cookies []Cookie, err error) {
	const secondsBeforeUnix = 11644473600 // Chrome counts microseconds from 1601.
	soon := (time.Now().Add(time.Hour).Unix() + secondsBeforeUnix) * 1e6
	err = query(ctx, path, fmt.Sprint("SELECT host_key, name, expires_utc > ", soon, " FROM cookies"), func(rows *sql.Rows) error {
		var c Cookie
		err := rows.Scan(&c.Domain, &c.Name, &c.lasts)
		cookies = append(cookies, c)
		return err
	})
	return cookies, err
}

func query(ctx context.Context, path, statement string, each func(*sql.Rows) error) error {
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path}).String())
	if err != nil {
		return err
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx, statement)
	if err != nil {
		return asDamage(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := each(rows); err != nil {
			return err
		}
	}
	return asDamage(rows.Err())
}

// asDamage counts a missing table, since Chrome empties a database that fails while it runs.
func asDamage(err error) error {
	failure, _ := errors.AsType[*sqlite.Error](err)
	if failure != nil && (slices.Contains([]int{codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB}, failure.Code()&0xff) || strings.Contains(err.Error(), "no such table")) {
		return errDamaged
	}
	return err
}
