version: "2"
run:
  build-tags: [e2e]
linters:
  enable: [bodyclose, depguard, errorlint, gochecknoinits, nilerr, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      rules:
        # Each rule lists what a layer may not know of. docs/architecture.md has the picture.
        below-the-front-ends:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/mcpserver/**", "!$test"]
          deny:
            - {pkg: dagwright/internal/cli, desc: only main uses the command line}
            - {pkg: dagwright/internal/mcpserver, desc: only the command line starts the server}
            - {pkg: dagwright/internal/ops, desc: operations stand above the packages that do the work}
        python:
          files: ["**/internal/python/**", "!$test"]
          list-mode: lax
          allow: [dagwright/internal/python, dagwright/internal/source, dagwright/internal/nearest]
          deny:
            - {pkg: dagwright/internal, desc: the parser and evaluator know nothing of Airflow}
            - {pkg: os/exec, desc: reading a DAG never starts a program}
            - {pkg: net/http, desc: reading a DAG never opens a socket}
        leaves:
          files: ["**/internal/source/**", "**/internal/redact/**", "**/internal/project/**", "**/internal/strictyaml/**", "**/internal/nearest/**", "**/internal/parallel/**", "**/internal/jinja/**", "**/internal/logview/**", "**/internal/git/**", "**/internal/sandbox/**", "!$test"]
          list-mode: lax
          allow:
            - dagwright/internal/nearest
            - dagwright/internal/strictyaml
          deny:
            - {pkg: dagwright/internal, desc: a leaf knows no layer}
        airflow:
          files: ["**/internal/airflow/**", "!$test"]
          list-mode: lax
          allow:
            - dagwright/internal/nearest
            - dagwright/internal/parallel
            - dagwright/internal/redact
            - dagwright/internal/strictyaml
          deny:
            - {pkg: dagwright/internal, desc: the client stands on leaves alone}
        operate:
          files: ["**/internal/diagnose/**", "**/internal/health/**", "**/internal/rungraph/**", "!$test"]
          list-mode: lax
          allow:
            - dagwright/internal/airflow
            - dagwright/internal/dag
            - dagwright/internal/diagnose
            - dagwright/internal/nearest
            - dagwright/internal/parallel
            - dagwright/internal/redact
          deny:
            - {pkg: dagwright/internal, desc: operating needs no DAG file}
        reader:
          files: ["**/internal/reader/**", "**/internal/catalog/**", "**/internal/dag/**", "!$test"]
          list-mode: lax
          allow:
            - dagwright/internal/catalog
            - dagwright/internal/dag
            - dagwright/internal/python
            - dagwright/internal/source
          deny:
            - {pkg: dagwright/internal, desc: the reader knows nothing of those who use it}
            - {pkg: os/exec, desc: reading a DAG never starts a program}
            - {pkg: net/http, desc: reading a DAG never opens a socket}
        judges:
          files: ["**/internal/check/**", "**/internal/diff/**", "!$test"]
          list-mode: lax
          allow:
            - dagwright/internal/catalog
            - dagwright/internal/dag
            - dagwright/internal/jinja
            - dagwright/internal/nearest
            - dagwright/internal/parallel
            - dagwright/internal/project
            - dagwright/internal/python
            - dagwright/internal/reader
            - dagwright/internal/redact
            - dagwright/internal/source
            - dagwright/internal/strictyaml
          deny:
            - {pkg: dagwright/internal, desc: checks and diffs know only the files}
            - {pkg: os/exec, desc: reading a DAG never starts a program}
            - {pkg: net/http, desc: reading a DAG never opens a socket}
        agents:
          files: ["**/internal/agent/**", "**/internal/veto/**", "!$test"]
          list-mode: lax
          allow:
            - dagwright/internal/git
            - dagwright/internal/sandbox
            - dagwright/internal/veto
          deny:
            - {pkg: dagwright/internal, desc: an agent knows nothing of DAGs or of the chain}
        chain:
          files: ["**/internal/chain/**", "!$test"]
          list-mode: lax
          allow:
            - dagwright/internal/agent
            - dagwright/internal/check
            - dagwright/internal/dag
            - dagwright/internal/diff
            - dagwright/internal/git
            - dagwright/internal/nearest
            - dagwright/internal/project
            - dagwright/internal/reader
            - dagwright/internal/redact
            - dagwright/internal/sandbox
            - dagwright/internal/strictyaml
            - dagwright/internal/veto
          deny:
            - {pkg: dagwright/internal, desc: the chain reaches no Airflow and no Prefect}
        prefect:
          files: ["**/internal/prefect/**", "!$test"]
          list-mode: lax
          allow:
            - dagwright/internal/catalog
            - dagwright/internal/dag
            - dagwright/internal/nearest
            - dagwright/internal/prefect
            - dagwright/internal/python
            - dagwright/internal/redact
            - dagwright/internal/source
          deny:
            - {pkg: dagwright/internal, desc: the migration tools stand below the converter}
        convert:
          files: ["**/internal/convert/**", "**/internal/assess/**", "!$test"]
          list-mode: lax
          allow:
            - dagwright/internal/catalog
            - dagwright/internal/convert
            - dagwright/internal/dag
            - dagwright/internal/parallel
            - dagwright/internal/prefect
            - dagwright/internal/python
            - dagwright/internal/reader
            - dagwright/internal/redact
            - dagwright/internal/source
          deny:
            - {pkg: dagwright/internal, desc: converting knows only the files}
            - {pkg: os/exec, desc: reading a DAG never starts a program}
            - {pkg: net/http, desc: reading a DAG never opens a socket}
        server:
          files: ["**/internal/mcpserver/**", "!**/servertest/**", "!$test"]
          list-mode: lax
          allow:
            - dagwright/internal/ops
          deny:
            - {pkg: dagwright/internal, desc: the server only forwards to operations}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
