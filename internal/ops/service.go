package ops

import (
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"dagwright/internal/change/check"
	"dagwright/internal/operate/airflow"
	"dagwright/internal/redact"
)

// Config is what a [Service] takes from the process around it.
type Config struct {
	Env      Environ
	Settings Settings
	Log      *slog.Logger
	Version  string
	// CacheFolder is dagwright's own in the user's cache. With none, nothing is cached.
	CacheFolder string
}

// Service is what operations share. It is safe for concurrent use.
type Service struct {
	env      Environ
	settings Settings
	log      *slog.Logger
	version  string
	cache    check.Cache

	metrics *metrics.Set

	instancesFile string
	loading       sync.Mutex
	stamp         fileStamp
	loaded        atomic.Pointer[airflow.Fleet]
	masking       atomic.Pointer[knownSecrets]
}

// NewService reads no file and sends no request, so a server starts whatever its instances' state.
func NewService(c Config) *Service {
	s := &Service{env: c.Env, settings: c.Settings, log: c.Log, version: c.Version, metrics: metrics.NewSet(), instancesFile: findInstancesFile(c.Env)}
	if c.CacheFolder != "" {
		s.cache = check.Cache(filepath.Join(c.CacheFolder, "check"))
	}
	return s
}

// Version is dagwright's own.
func (s *Service) Version() string { return s.version }

// Metrics is where the service counts its requests, and where a server may add its own counts.
func (s *Service) Metrics() *metrics.Set { return s.metrics }

// Timeout is the longest that a call to Airflow takes, unless it asks to wait.
func (s *Service) Timeout() time.Duration { return s.settings.Timeout }

// masker masks secrets by their shape, and the credentials that we hold wherever they stand.
func (s *Service) masker() *redact.Masker {
	secrets := []string{s.env.Setting("PASSWORD"), s.env.Setting("TOKEN"), s.env.Setting("HTTP_TOKEN")}
	if fleet := s.loaded.Load(); fleet != nil {
		secrets = append(secrets, fleet.Secrets()...)
	}
	// Every call masks several times, and the secrets change only with a login.
	known := s.masking.Load()
	if known == nil || !slices.Equal(known.secrets, secrets) {
		known = &knownSecrets{secrets, redact.New(secrets...)}
		s.masking.Store(known)
	}
	return known.masker
}

type knownSecrets struct {
	secrets []string
	masker  *redact.Masker
}

type progressKey struct{}

// WithProgress asks for news of long work. report must be safe for concurrent use.
func WithProgress(ctx context.Context, report func(message string)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// progress tells the caller how the work is going, if they asked.
func (s *Service) progress(ctx context.Context, message string) {
	if report, ok := ctx.Value(progressKey{}).(func(string)); ok {
		report(s.masker().Text(message))
	}
}
