// Command hour times the opening of one session's hour in a record of a thousand events, and in one of a million.
//
//	hour FOLDER
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"tabwarden/agent/record/activity"
)

const (
	sessions = 8
	every    = 30 * time.Second / sessions // so that an hour has 120 events of each
	rounds   = 101
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: hour FOLDER")
	}
	err := compare(os.Args[1], 1000, 1_000_000)
	if err != nil {
		log.Fatal(err)
	}
}

func compare(folder string, sizes ...int) error {
	var (
		middle = time.Now().Add(-30 * 24 * time.Hour)
		query  = activity.Query{Session: "chat-3", Since: middle.Add(-time.Hour / 2), Until: middle.Add(time.Hour / 2)}
		paths  = make([]string, len(sizes))
		times  = make([][]time.Duration, len(sizes))
		listed = make([]int, len(sizes))
	)
	for i, size := range sizes {
		paths[i] = filepath.Join(folder, fmt.Sprint(size, ".db"))
		err := fill(&activity.Log{Path: paths[i]}, middle, size)
		if err != nil {
			return err
		}
	}
	for range rounds {
		for i, path := range paths {
			start, record := time.Now(), &activity.Log{Path: path}
			_, naming := record.Sessions(context.Background())
			events, listing := record.List(query)
			times[i], listed[i] = append(times[i], time.Since(start)), len(events)
			err := errors.Join(naming, listing, record.Close())
			if err != nil {
				return err
			}
		}
	}
	for i := range sizes {
		slices.Sort(times[i])
		fmt.Printf("{\"ms\": %f, \"listed\": %d}\n", times[i][rounds/2].Seconds()*1000, listed[i])
	}
	return nil
}

func fill(record *activity.Log, middle time.Time, size int) error {
	defer record.Close()
	var batch []activity.Event
	for n := range size {
		at, session := middle.Add(time.Duration(n-size/2)*every), fmt.Sprint("chat-", n%sessions)
		event := activity.Did(at, session, 7, "https://crm.example/customers/", "click", "Save")
		if n%5 == 0 {
			event = activity.Sent(at, session, 7, "POST", fmt.Sprint("https://crm.example/customers/", n))
		}
		batch = append(batch, event)
		if len(batch) == 10_000 || n == size-1 {
			err := record.Add(batch...)
			if err != nil {
				return err
			}
			batch = nil
		}
	}
	return nil
}
