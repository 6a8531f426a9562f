package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavelake/wavelake/internal/compare"
	"github.com/wavelake/wavelake/internal/query"
	"github.com/wavelake/wavelake/internal/render"
)

func newDiffCommand() *cobra.Command {
	var (
		lake     query.Config
		filter   query.Filter
		format   render.Format
		by       compare.By
		limit    uint32
		failOver *float64
		options  = compare.DefaultDiff()
	)
	cmd := &cobra.Command{
		Use:   "diff A B --lake URL",
		Short: "Show what changed from one campaign or label to another",
		Long:  "Show what changed from A to B, by kernel, source line or stall reason. Each is a campaign, or a label as K=V.",
		Example: "  wavelake diff before after --lake ./lake\n" +
			"  wavelake diff before after --lake ./lake --by line --kernel attention\n" +
			"  wavelake diff build=41 build=42 --lake ./lake --fail-over 3",
		Args: cobra.ExactArgs(2),
		RunE: onLake(&lake, func(cmd *cobra.Command, args []string, db *query.DB) error {
			difference, err := compare.Diff(cmd.Context(), db, filter, args[0], args[1], options)
			if err != nil {
				return err
			}
			printer := newPrinter(cmd, format)
			if err := difference.Print(printer, by, int(limit)); err != nil || failOver == nil {
				return err
			}
			return difference.Enforce(printer, *failOver)
		}),
	}
	flags := cmd.Flags()
	lake.Flags(flags)
	filter.Flags(flags)
	format.Flags(flags)
	options.Flags(flags)
	flags.Var(&by, "by", "kernel, line or stall")
	limitFlag(cmd, &limit)
	flags.Func("fail-over", fmt.Sprintf("exit with %d if a kernel is surely slower, and by more than this `percent`", compare.ExitSlower), func(text string) error {
		percent, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
		if err != nil || !(percent >= 0) || math.IsInf(percent, 1) {
			return fmt.Errorf("want a percentage of 0 or more, such as 3 or 2.5")
		}
		failOver = &percent
		return nil
	})
	return cmd
}
