package ops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"

	"dagwright/internal/operate/airflow"
	"dagwright/internal/strictyaml"
)

// Code is the kind of an [Error], for programs.
type Code string

// The codes.
const (
	InvalidInput     Code = "INVALID_INPUT"     // a bad parameter, or a request that Airflow refuses; MISSING_TARGET starts the message if no instance was named
	InstanceMismatch Code = "INSTANCE_MISMATCH" // the link belongs to another instance than the one named
	NotFound         Code = "NOT_FOUND"
	ConfigError      Code = "CONFIG_ERROR" // no instance, a fault in the settings, an untrusted certificate, or a proxy's sign-in page
	Unauthorized     Code = "UNAUTHORIZED" // the login is refused
	Forbidden        Code = "FORBIDDEN"    // a permission is lacking, or the instance is read-only
	RateLimited      Code = "RATE_LIMITED" // still 429 after the retries
	Timeout          Code = "TIMEOUT"
	Unreachable      Code = "UNREACHABLE"
	Cancelled        Code = "CANCELLED"
	ResultIncomplete Code = "RESULT_INCOMPLETE" // a listing is past its limit, or could not be read whole
	InternalError    Code = "INTERNAL_ERROR"    // a 5xx from Airflow, or a bug in dagwright
)

// Error is why an operation could not do its work.
type Error struct {
	Code      Code           `json:"code"`
	Message   string         `json:"message"`
	RequestID string         `json:"request_id"`
	Context   map[string]any `json:"context,omitempty"`

	toolset Toolset
}

// Errorf makes an [Error]. The message should name the cause and the next step.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// With adds a fact to the error's context.
func (e *Error) With(key string, value any) *Error {
	if e.Context == nil {
		e.Context = map[string]any{}
	}
	e.Context[key] = value
	return e
}

// JSON is the error as its tool reports it. The migration tools' contract has another
// shape: the message under "error", with the context beside it.
func (e *Error) JSON() []byte {
	var shape any = e
	if e.toolset == Migrate {
		flat := map[string]any{"error": e.Message, "code": e.Code, "request_id": e.RequestID}
		maps.Copy(flat, e.Context)
		shape = flat
	}
	data, err := encode(shape)
	if err != nil {
		return (&Error{Code: e.Code, Message: e.Message, RequestID: e.RequestID, toolset: e.toolset}).JSON()
	}
	return data
}

// classify gives any error a code. The result is a copy, which the caller may change.
func classify(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return &Error{Code: e.Code, Message: err.Error(), Context: maps.Clone(e.Context)}
	}
	if e, ok := errors.AsType[*airflow.Error](err); ok {
		return fromAirflow(e, err.Error())
	}
	_, inYAML := errors.AsType[*strictyaml.Error](err)
	switch {
	case inYAML:
		return Errorf(ConfigError, "%v", err)
	case errors.Is(err, context.Canceled):
		return Errorf(Cancelled, "Cancelled")
	case errors.Is(err, context.DeadlineExceeded):
		return Errorf(Timeout, "Timed out: %v", err)
	case errors.Is(err, fs.ErrNotExist):
		return Errorf(NotFound, "%v", err)
	case errors.Is(err, fs.ErrPermission):
		return Errorf(Forbidden, "%v", err)
	}
	return Errorf(InternalError, "%v", err)
}

func fromAirflow(cause *airflow.Error, message string) *Error {
	codes := map[airflow.Kind]Code{
		airflow.Invalid: InvalidInput, airflow.NotFound: NotFound, airflow.Config: ConfigError,
		airflow.Unauthorized: Unauthorized, airflow.Forbidden: Forbidden, airflow.RateLimited: RateLimited,
		airflow.Timeout: Timeout, airflow.Unreachable: Unreachable, airflow.Server: InternalError, airflow.Incomplete: ResultIncomplete,
	}
	e := &Error{Code: codes[cause.Kind], Message: message}
	for key, value := range map[string]string{"field": cause.Field, "value": cause.Value, "detail": cause.Detail} {
		if value != "" {
			e = e.With(key, value)
		}
	}
	if cause.Status != 0 {
		e = e.With("status", cause.Status)
	}
	return e
}
