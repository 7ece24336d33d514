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
          files: ["**/internal/**", "!**/internal/{cli,mcpserver,lsp}/**", "!$test"]
          deny:
            - {pkg: dagwright/internal/cli, desc: only main uses the command line}
            - {pkg: dagwright/internal/mcpserver, desc: only the command line starts the server}
            - {pkg: dagwright/internal/ops, desc: operations stand above the packages that do the work}
        server:
          files: ["**/internal/mcpserver/**", "!**/servertest/**", "!$test"]
          list-mode: lax
          allow: [dagwright/internal/ops]
          deny:
            - {pkg: dagwright/internal, desc: the server only forwards to operations}
        outside-operate:
          files: ["**/internal/**", "!**/internal/operate/**", "!**/internal/ops/**", "!**/internal/cli/**", "!**/internal/mcpserver/**", "!$test"]
          deny:
            - {pkg: dagwright/internal/operate, desc: only ops joins the three parts}
        outside-change:
          files: ["**/internal/**", "!**/internal/{change,ops,cli,mcpserver,lsp}/**", "!$test"]
          deny:
            - {pkg: dagwright/internal/change, desc: only ops joins the three parts}
        outside-migrate:
          files: ["**/internal/**", "!**/internal/migrate/**", "!**/internal/ops/**", "!**/internal/cli/**", "!**/internal/mcpserver/**", "!$test"]
          deny:
            - {pkg: dagwright/internal/migrate, desc: only ops joins the three parts}
        python:
          files: ["**/internal/python/**", "!**/evaltest/**", "!$test"]
          list-mode: lax
          allow: [dagwright/internal/python, dagwright/internal/source, dagwright/internal/prose]
          deny:
            - {pkg: dagwright/internal, desc: the parser and evaluator know nothing of Airflow}
        reading:
          files:
            - "**/internal/{python,reader,repo,taskcode,catalog,dag}/**"
            - "**/internal/change/{check,diff}/**"
            - "**/internal/migrate/{convert,assess,validate,rehearse}/**"
            - "!$test"
          deny:
            - {pkg: os/exec, desc: reading a DAG never starts a program}
            - {pkg: net/http, desc: reading a DAG never opens a socket}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
