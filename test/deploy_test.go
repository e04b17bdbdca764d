package test

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
)

func deployFile(t *testing.T, name string) string {
	return string(stridetest.Must(os.ReadFile(filepath.Join("../deploy", name)))(t))
}

// deployed is a program as a deploy file would start it.
type deployed struct {
	program string
	env     map[string]string
	probes  []string
}

type composeService struct {
	Entrypoint  []string
	Command     []string
	EnvFile     []any `json:"env_file"` // a path, or a user's optional file
	Environment map[string]string
	Ports       []string
}

// interpolated gives every secret the value of the tests' token, and each other variable its default.
func interpolated(t *testing.T, file string) string {
	text := regexp.MustCompile(`\$\{(\w+:\?[^}]*|REDIS_PASSWORD)}`).ReplaceAllString(deployFile(t, file), apitest.Token)
	text = regexp.MustCompile(`\$\{\w+_(?:MAXMEMORY|URL):-([^}]*)}`).ReplaceAllString(text, "$1")
	if strings.Contains(text, "${") {
		t.Errorf("%s has a variable that may be left unset", file)
	}
	return text
}

func readCompose(t *testing.T) map[string]composeService {
	var compose struct{ Services map[string]composeService }
	if err := yaml.Unmarshal([]byte(interpolated(t, "compose.yaml")), &compose); err != nil {
		t.Fatal(err)
	}
	for _, service := range compose.Services {
		for _, entry := range service.EnvFile {
			if file, ours := entry.(string); ours {
				for _, line := range regexp.MustCompile(`(?m)^(\w+)=(.*)`).FindAllStringSubmatch(interpolated(t, file), -1) {
					service.Environment[line[1]] = line[2]
				}
			}
		}
	}
	return compose.Services
}

func readKubernetes(t *testing.T, file string) deployed {
	type probe struct {
		HTTPGet struct{ Path string } `json:"httpGet"`
	}
	var container struct {
		Command   []string
		Env       []struct{ Name, Value string }
		Liveness  probe `json:"livenessProbe"`
		Readiness probe `json:"readinessProbe"`
	}
	deployment, _, _ := strings.Cut(deployFile(t, file), "\n---")
	if err := stridetest.Must(yaml.PathString("$.spec.template.spec.containers[0]"))(t).Read(strings.NewReader(deployment), &container); err != nil {
		t.Fatal(err)
	}
	d := deployed{container.Command[0], map[string]string{}, []string{container.Liveness.HTTPGet.Path, container.Readiness.HTTPGet.Path}}
	for _, variable := range container.Env {
		d.env[variable.Name] = variable.Value
	}
	return d
}

func readUnit(t *testing.T, file string) deployed {
	d := deployed{env: map[string]string{"STRIDE_LISTEN": "the default"}}
	for line := range strings.Lines(deployFile(t, file)) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), "="); key {
		case "ExecStart":
			d.program = filepath.Base(value)
		case "Environment":
			name, value, _ := strings.Cut(value, "=")
			d.env[name] = value
		}
	}
	return d
}

// Only the addresses are changed, to ones on loopback.
func TestTheProgramsStartWithTheSettingsOfTheDeployFiles(t *testing.T) {
	t.Parallel()
	compose := readCompose(t)
	for name, service := range compose {
		if slices.ContainsFunc(service.Ports, func(port string) bool { return !strings.HasPrefix(port, "127.0.0.1:") }) {
			t.Errorf("%s publishes %v", name, service.Ports)
		}
	}
	var settings []string
	for flag := range slices.Chunk(compose["redis"].Command[1:], 2) {
		if flag[0] != "--requirepass" { // which would lock out the rig
			settings = append(settings, strings.TrimPrefix(flag[0], "--")+" "+flag[1])
		}
	}
	redis := redistest.Start(t, redistest.Settings(append([]string{"appendonly no", "maxmemory-policy allkeys-lru"}, settings...)...))
	password := slices.Index(compose["redis"].Command, "--requirepass") + 1
	stridetest.Must(redis.Client().ConfigSet(t.Context(), "requirepass", compose["redis"].Command[password]).Result())(t)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer collector.Close()
	local := strings.NewReplacer("redis:6379", redis.Addr(), "http://jaeger:4318", collector.URL)

	for _, d := range []deployed{
		{compose["scheduler"].Command[0], compose["scheduler"].Environment, []string{"/readyz"}},
		{compose["worker"].Command[0], compose["worker"].Environment, []string{"/metrics"}},
		readKubernetes(t, "kubernetes/scheduler.yaml"), readKubernetes(t, "kubernetes/worker.yaml"),
		readUnit(t, "systemd/stride-scheduler.service"), readUnit(t, "systemd/stride-worker@.service"),
	} {
		help := launch(t, d.program, nil, "--help")
		help.wantExit(0)
		env := []string{"STRIDE_REDIS_URL=" + local.Replace(compose["worker"].Environment["STRIDE_REDIS_URL"])} // as a secret would
		for name, value := range d.env {
			if strings.HasPrefix(name, "STRIDE_") && !strings.Contains(help.log(), "$"+name+")") {
				t.Errorf("%s has no setting %s", d.program, name)
			}
			if strings.HasSuffix(name, "_LISTEN") {
				value = "127.0.0.1:0"
			}
			env = append(env, name+"="+local.Replace(value))
		}
		p := launch(t, d.program, env)
		anyone := apitest.New(t, p.awaitReady()).With("Authorization")
		for _, path := range d.probes {
			anyone.Get(path).Want(http.StatusOK)
		}
		p.signal(syscall.SIGTERM)
		p.wantExit(0)
	}
}

func TestTheDeployFilesUseOnlyMetricsThatExist(t *testing.T) {
	f, _ := newOrderFleet(t, []string{"STRIDE_INLINE=false", "STRIDE_METRICS_LISTEN=127.0.0.1:0"})
	approveOrder(f.api, startOrder(f.api, "order-1", http.StatusCreated))
	f.api.Post("/v1/runs", `{"workflow": "order", "id": "order-without-card"}`).Want(http.StatusCreated)

	var listening struct{ Addr string }
	dashboard := deployFile(t, "grafana/dashboard.json")
	if err := errors.Join(json.Unmarshal([]byte(f.schedulers[0].awaitLog("serving metrics")), &listening), json.Unmarshal([]byte(dashboard), &struct{}{})); err != nil {
		t.Fatal(err)
	}
	prometheus := apitest.New(t, listening.Addr).With("Authorization")
	prometheus.Get("/v1/runs").Want(http.StatusNotFound)

	names := regexp.MustCompile(`\b(stride|server)_\w+`) // of metrics and of labels
	missing := map[string]bool{}
	for _, name := range names.FindAllString(dashboard+deployFile(t, "prometheus/alerts.yaml")+deployFile(t, "kubernetes/worker.yaml"), -1) {
		missing[name] = true
	}
	defer func() { t.Log("missing:", slices.Sorted(maps.Keys(missing))) }()
	redistest.Eventually(t, "every metric to be reported", func() bool {
		for _, name := range names.FindAllString(prometheus.Get("/metrics").Want(http.StatusOK).Body, -1) {
			delete(missing, name)
		}
		return len(missing) == 0
	})
}
