package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/wavelake/wavelake/internal/render"
	"github.com/wavelake/wavelake/internal/store"
	"github.com/wavelake/wavelake/internal/upkeep"
)

func init() { register(newExpireCommand) }

func newExpireCommand() *cobra.Command {
	var (
		url    string
		config upkeep.Expiry
		format render.Format
	)
	cmd := &cobra.Command{
		Use:   "expire",
		Short: "Delete old samples, and keep their profile",
		Long: "Delete the old files of the samples table. The profile, the ledger and every other table stay,\n" +
			"and the deleted samples are not stored again if their input is replayed.",
		Example: "  wavelake expire --lake ./lake --keep-days 7 --dry-run\n  wavelake expire --lake ./lake --keep-days 7",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			lake, err := config.Open(cmd.Context(), url)
			if err != nil {
				return err
			}
			changes, err := config.Run(cmd.Context(), lake)
			if err != nil && len(changes) == 0 {
				return err
			}
			return errors.Join(err, config.Print(render.New(cmd.OutOrStdout(), cmd.ErrOrStderr(), format), changes))
		},
	}
	store.Flag(cmd.Flags(), &url)
	config.Flags(cmd.Flags())
	format.Flags(cmd.Flags())
	return cmd
}
