// Package named reads the settings that definitions refer to by name: endpoints
// and channels. Their values hold credentials, so no error quotes one.
package named

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Kind is a family of variables: <prefix><NAME> holds a URL, and the same with
// Suffix holds what goes with it.
type Kind struct{ noun, prefix, Suffix string }

// The kinds.
var (
	Endpoint = Kind{"endpoint", "STRIDE_ENDPOINT_", "_HEADERS"}
	Channel  = Kind{"channel", "STRIDE_CHANNEL_", "_SECRET"}
)

// Variable returns the variable behind a name. Letter case and -/_ do not matter.
func (k Kind) Variable(name string) string {
	return k.prefix + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

// Same reports whether two names differ at most in letter case and -/_.
func Same(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, "-", "_"), strings.ReplaceAll(b, "-", "_"))
}

// Setting is the value of a variable, of its companion with the suffix, and of
// those with _RATE and _CONCURRENCY.
type Setting struct {
	URL, Companion string
	Limit          Limit
}

// FromEnv reads a list such as os.Environ(), and keys the settings by their
// names in lower case with underscores. An empty variable counts as unset.
func (k Kind) FromEnv(environ []string) (map[string]Setting, error) {
	values, err := k.variables(environ)
	if err != nil {
		return nil, err
	}
	settings := map[string]Setting{}
	for variable, value := range values {
		if base := k.baseOf(variable, value); values[base] == "" {
			return nil, fmt.Errorf("%s is set, but %s is not", variable, base)
		} else if base != variable {
			continue
		}
		limit, err := limitOf(variable, values)
		if err != nil {
			return nil, err
		}
		settings[strings.ToLower(variable[len(k.prefix):])] = Setting{value, values[variable+k.Suffix], limit}
	}
	return settings, nil
}

// baseOf returns the variable that holds the URL which this one goes with.
func (k Kind) baseOf(variable, value string) string {
	for _, suffix := range []string{k.Suffix, rateSuffix, concurrencySuffix} {
		if base, ok := strings.CutSuffix(variable, suffix); ok && (suffix == k.Suffix || !isURL(value)) {
			return base
		}
	}
	return variable
}

func (k Kind) variables(environ []string) (map[string]string, error) {
	values := map[string]string{}
	for _, entry := range environ {
		variable, value := k.split(entry)
		if variable == "" || value == "" {
			continue
		}
		if earlier, seen := values[variable]; seen && earlier != value {
			return nil, fmt.Errorf("%s is set twice, to different values", variable)
		}
		values[variable] = value
	}
	return values, nil
}

// split gives no variable for an entry of another kind.
func (k Kind) split(entry string) (variable, value string) {
	variable, value, _ = strings.Cut(entry, "=")
	if name, ok := strings.CutPrefix(strings.ToUpper(variable), k.prefix); ok {
		return k.Variable(name), strings.TrimSpace(value)
	}
	return "", ""
}

// WithFlags lets each NAME=URL flag stand in for its variable, so that a URL
// from a flag goes with credentials from the environment.
func (k Kind) WithFlags(environ, flags []string) ([]string, error) {
	var given []string
	environ = slices.Clone(environ)
	for i, flag := range flags {
		name, url, _ := strings.Cut(flag, "=")
		if name == "" || url == "" || strings.ContainsAny(name, ":/") {
			return nil, fmt.Errorf("--%s number %d: expected NAME=URL", k.noun, i+1)
		}
		environ = slices.DeleteFunc(environ, func(entry string) bool {
			variable, _ := k.split(entry)
			return variable == k.Variable(name)
		})
		given = append(given, k.Variable(name)+"="+url)
	}
	return append(environ, given...), nil
}

// Index builds a T from each config, and keys it by its variable.
func Index[Config, T any](k Kind, configs map[string]Config, build func(name string, config Config) (T, error)) (map[string]T, error) {
	built, names := map[string]T{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(configs)) {
		variable := k.Variable(name)
		if other, taken := names[variable]; taken {
			return nil, fmt.Errorf("%ss %q and %q are the same name", k.noun, other, name)
		}
		if name == "" {
			return nil, fmt.Errorf(`%s "": it has no name`, k.noun)
		}
		value, err := build(name, configs[name])
		if err != nil {
			return nil, fmt.Errorf("%s %q (%s): %w", k.noun, name, variable, err)
		}
		built[variable], names[variable] = value, name
	}
	return built, nil
}
