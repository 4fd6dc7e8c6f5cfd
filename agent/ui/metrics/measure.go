package metrics

import (
	"context"
	"log/slog"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/home/resources"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
	"tabwarden/agent/record/verdicts"
)

// Measure is the Source of an agent that starts now.
func Measure(store *settings.Store, status func() model.Status) Source {
	started := time.Now()
	return func(ctx context.Context) Reading {
		totals, err := verdicts.At(store.Home.Path(config.RecordFile)).Totals(ctx)
		if err != nil {
			slog.Info("the metrics lack the verdicts", "because", err)
			totals = nil
		}
		free := map[string]uint64{}
		for disk, folder := range map[string]string{"home": string(store.Home), "profile": store.Current.Get().Config.Chrome.Profile} {
			if bytes, known := resources.Free(folder); known {
				free[disk] = bytes
			}
		}
		return Reading{Status: status(), Started: started, Verdicts: totals, Free: free}
	}

}
