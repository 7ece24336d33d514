package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"dagwright/internal/ops"
)

func (a *app) migrateCommands() []*cobra.Command {
	return []*cobra.Command{
		a.readDAGCommand(), a.lookupConceptCommand(), a.searchDocsCommand(), a.validateCommand(),
		a.scaffoldCommand(), a.deploymentCommand(), a.reportCommand(),
		a.assessCommand(), a.convertCommand(), a.rehearseCommand(),
	}
}

// bullets prints a titled list, or nothing if it is empty.
func (a *app) bullets(title string, items []string) {
	if len(items) > 0 {
		a.printf("\n%s\n", a.paint.bold(title))
	}
	for _, item := range items {
		a.printf("  - %s\n", plain(item))
	}
}

func (a *app) lookupConceptCommand() *cobra.Command {
	return &cobra.Command{
		Use: "lookup-concept NAME", Aliases: []string{"lookup"}, Args: cobra.MinimumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		Short:   "Show what an Airflow operator, concept or connection becomes in Prefect",
		Example: "  dagwright lookup BashOperator\n  dagwright lookup trigger rules",
		RunE: func(command *cobra.Command, args []string) error {
			return show(a, command, ops.LookupConcept(), ops.ConceptInput{Concept: strings.Join(args, " ")}, a.printConcept)
		},
	}
}

func (a *app) printConcept(c ops.Concept) {
	if c.Entry == nil {
		a.printf("No entry has that name. Near names: %s\n", strings.Join(c.Suggestions, ", "))
		return
	}
	a.printf("%s -> %s\n", a.paint.bold(plain(c.Airflow)), c.Prefect)
	if c.Family != "" {
		a.printf("%s\n", a.paint.yellow("This is general advice for its family: "+c.Family+"."))
	}
	if c.Package != "" {
		a.printf("Install %s\n", c.Package)
	}
	a.bullets("Rules", c.Rules)
	a.printf("\n%s\n%s", a.paint.bold("Example"), c.Example)
	if len(c.Related) > 0 {
		a.printf("\nSee also: %s\n", strings.Join(c.Related, ", "))
	}
}

func (a *app) searchDocsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "search-prefect-docs WORDS...", Args: cobra.MinimumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		Short:   "Search Prefect's documentation",
		Long:    "Search Prefect's documentation server. MCP_PREFECT_URL sets its address, and MCP_PREFECT_TIMEOUT the seconds to wait.",
		Example: "  dagwright search-prefect-docs retry a task with backoff",
		RunE: func(command *cobra.Command, args []string) error {
			err := show(a, command, ops.SearchPrefectDocs(), ops.DocsInput{Query: strings.Join(args, " ")}, func(docs ops.Docs) {
				if len(docs.Results) == 0 {
					a.warnf("Nothing was found.\n")
				}
				for _, result := range docs.Results {
					a.printf("%s\n\n", plain(result))
				}
			})
			if failure, ok := errors.AsType[*ops.Error](err); ok && !a.json {
				notes, _ := failure.Context["local_results"].([]string)
				a.bullets("From dagwright's own notes, not Prefect's documentation", notes)
			}
			return err
		},
	}
}
