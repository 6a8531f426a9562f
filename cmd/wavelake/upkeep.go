package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wavelake/wavelake/internal/render"
	"github.com/wavelake/wavelake/internal/store"
	"github.com/wavelake/wavelake/internal/upkeep"
)

func newCompactCommand() *cobra.Command {
	return rewriting(new(upkeep.Compaction), &cobra.Command{
		Use:   "compact --lake URL",
		Short: "Merge a lake's small files",
		Long: "Merge the small files of each table, campaign and closed day. It is safe beside sinks and after a crash.\n" +
			"A query by DuckDB or Spark that overlaps it may fail or count rows twice; those of wavelake stay exact.",
		Example: "  wavelake compact --lake ./lake --dry-run\n  wavelake compact --lake ./lake",
	})
}

func newExpireCommand() *cobra.Command {
	return rewriting(new(upkeep.Expiry), &cobra.Command{
		Use:   "expire --lake URL",
		Short: "Delete old samples, and keep their profile",
		Long: "Delete the old files of the samples table. The profile, the ledger and every other table stay,\n" +
			"and the deleted samples are not stored again if their input is replayed.",
		Example: "  wavelake expire --lake ./lake --keep-days 7 --dry-run\n  wavelake expire --lake ./lake --keep-days 7",
	})
}

// rewrite is a job that changes a lake's files.
type rewrite interface {
	Flags(*pflag.FlagSet)
	Open(ctx context.Context, url string) (store.Store, error)
	Run(context.Context, store.Store) (upkeep.Changes, error)
	Print(*render.Printer, upkeep.Changes) error
}

func rewriting(job rewrite, cmd *cobra.Command) *cobra.Command {
	var (
		url    string
		format render.Format
	)
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		lake, err := job.Open(cmd.Context(), url)
		if err != nil {
			return err
		}
		changes, err := job.Run(cmd.Context(), lake)
		if err != nil && len(changes) == 0 {
			return err
		}
		return errors.Join(err, job.Print(newPrinter(cmd, format), changes))
	}
	store.Flag(cmd.Flags(), &url)
	job.Flags(cmd.Flags())
	format.Flags(cmd.Flags())
	return cmd
}
