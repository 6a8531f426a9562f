package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/wavelake/wavelake/internal/broker"
)

func newBrokerCommand() *cobra.Command {
	var config broker.Config
	cmd := &cobra.Command{
		Use:   "broker",
		Short: "Run the embedded Kafka broker alone, for trials and tests",
		Long: "Run the embedded Kafka broker alone, for trials and tests. It prints its address once it listens.\n\n" +
			"It is one node, and a crash may discard its records. Use Apache Kafka for a fleet.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if config.DataDir == "" {
				if config.DataDir, err = os.MkdirTemp("", "wavelake-broker-"); err != nil {
					return err
				}
				defer os.RemoveAll(config.DataDir)
			}
			running, err := broker.Start(config)
			if err != nil {
				return err
			}
			defer running.Close()
			fmt.Fprintln(cmd.OutOrStdout(), running.Address())
			<-cmd.Context().Done()
			return nil
		},
	}
	config.Flags(cmd.Flags())
	return cmd
}
