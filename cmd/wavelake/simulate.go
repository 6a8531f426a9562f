package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wavelake/wavelake/internal/cli"
	"github.com/wavelake/wavelake/internal/render"
	"github.com/wavelake/wavelake/internal/sim"
)

func newSimulateCommand() *cobra.Command {
	config := sim.Default()
	var out, spool string
	var rate float64
	cmd := &cobra.Command{
		Use:   "simulate --out DIR | --spool DIR",
		Short: "Write what a simulated fleet of GPUs would capture",
		Example: `  wavelake simulate --out captures --gpus 16 --samples 2000000 --plant straggler
  wavelake simulate --spool /var/spool/wavelake --rate 20000`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if (out == "") == (spool == "") {
				return &cli.ExitError{Code: 2, Err: errors.New("give --out DIR for capture files, or --spool DIR to run live, but not both")}
			}
			if spool != "" {
				cli.Logger(cmd).Info("simulating until stopped", "spool", spool, "gpus", config.GPUs, "rate", rate)
				return sim.Live(cmd.Context(), config, spool, rate)
			}
			fleet, err := sim.New(config)
			if err != nil {
				return &cli.ExitError{Code: 2, Err: err}
			}
			if err := fleet.WriteFiles(cmd.Context(), out); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s to %s in %s.\n",
				render.Counted(config.Samples, "simulated sample"), render.Counted(int64(len(fleet.Streams)), "file"), render.Text(out))
			for _, plant := range config.Plants {
				fmt.Fprintf(cmd.OutOrStdout(), "Planted %s: %s\n", plant, fleet.Where(plant))
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "write a capture file for each stream into this `folder`")
	cmd.Flags().StringVar(&spool, "spool", "", "write to this `folder`, a producer's spool, in real time until stopped")
	cmd.Flags().Float64Var(&rate, "rate", 20000, "with --spool, about how many samples a second each GPU gives")
	config.Flags(cmd.Flags())
	return cmd
}
