// Package check runs other programs' own checks on the deploy files. It is a module
// of its own, so that Stride does not depend on Kubernetes.
package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	apps "k8s.io/api/apps/v1"
	autoscaling "k8s.io/api/autoscaling/v2"
	core "k8s.io/api/core/v1"
	policy "k8s.io/api/policy/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// try runs a command in deploy/, with no setting of the caller's but PATH.
func try(t *testing.T, env []string, line string) (string, error) {
	words := strings.Fields(line)
	command := exec.CommandContext(t.Context(), words[0], words[1:]...)
	command.Dir, command.Env = "..", append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, env...)
	output, err := command.CombinedOutput()
	return string(output), err
}

func run(t *testing.T, env []string, line string) string {
	output, err := try(t, env, line)
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, output)
	}
	return output
}

func TestComposeNeedsEachSecret(t *testing.T) {
	const config = "docker-compose --env-file " + os.DevNull + " config -q"
	secrets := []string{"REDIS_PASSWORD", "STRIDE_ADMIN_TOKEN", "GRAFANA_PASSWORD"}
	var all []string
	for _, name := range secrets {
		all = append(all, name+"=secret")
	}
	run(t, all, config)
	for _, name := range secrets {
		if output, err := try(t, append(all, name+"="), config); err == nil || !strings.Contains(output, name) {
			t.Errorf("with no %s: %v\n%s", name, err, output)
		}
	}
}

func TestTheManualsCommandsPassADryRun(t *testing.T) {
	dir := t.TempDir()
	manual, err := os.ReadFile("../../docs/deploy.md")
	if err := errors.Join(err, os.CopyFS(dir, os.DirFS(".."))); err != nil {
		t.Fatal(err)
	}
	cluster := httptest.NewServer(http.NotFoundHandler()) // even in a dry run, kubectl asks for its version
	defer cluster.Close()
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(manual, -1)
	if len(blocks) == 0 {
		t.Fatal("the page has no commands")
	}
	for _, block := range blocks {
		command := exec.CommandContext(t.Context(), "bash", "-ec", "source check/dryrun.sh\n"+string(block[1]))
		command.Dir = dir
		command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "DOCKER_HOST=unix://" + dir + "/none", "CLUSTER=" + cluster.URL}
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("%v in\n%s%s", err, block[1], output)
		}
	}
}

func TestManifestsDecodeStrictly(t *testing.T) {
	kinds := map[string]func() meta.Object{
		"apps/v1 Deployment":                     func() meta.Object { return new(apps.Deployment) },
		"autoscaling/v2 HorizontalPodAutoscaler": func() meta.Object { return new(autoscaling.HorizontalPodAutoscaler) },
		"policy/v1 PodDisruptionBudget":          func() meta.Object { return new(policy.PodDisruptionBudget) },
		"v1 Service":                             func() meta.Object { return new(core.Service) },
	}
	for manifest := range strings.SplitSeq(run(t, nil, "kubectl kustomize kubernetes"), "\n---\n") {
		var kind meta.TypeMeta
		err := yaml.Unmarshal([]byte(manifest), &kind)
		object := kinds[kind.APIVersion+" "+kind.Kind]
		if err == nil && object != nil {
			err = yaml.UnmarshalStrict([]byte(manifest), object())
		}
		if err != nil || object == nil {
			t.Errorf("%v in\n%s", err, manifest)
		}
	}
}

func TestAlertsFireOnlyWhenTheyShould(t *testing.T) {
	run(t, nil, "promtool check config prometheus/prometheus.yml")
	run(t, nil, "promtool test rules prometheus/alerts_test.yaml")
}

// promtool parses only the queries of rules, so each becomes one.
func TestTheDashboardsQueriesParse(t *testing.T) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	text, err := os.ReadFile("../grafana/dashboard.json")
	if err := errors.Join(err, json.Unmarshal(text, &dashboard)); err != nil || len(dashboard.Panels) == 0 {
		t.Fatal("found no panels: ", err)
	}
	rules := "groups:\n- name: dashboard\n  rules:\n"
	for i, panel := range dashboard.Panels {
		for j, target := range panel.Targets {
			rules += fmt.Sprintf("  - {record: panel_%d_%d, expr: %q}\n", i, j, strings.ReplaceAll(target.Expr, "$__rate_interval", "1m"))
		}
	}
	file := filepath.Join(t.TempDir(), "rules.yaml")
	if err := os.WriteFile(file, []byte(rules), 0o600); err != nil {
		t.Fatal(err)
	}
	run(t, nil, "promtool check rules "+file)
}

func TestTheGitHubWorkflowIsValid(t *testing.T) {
	run(t, nil, "actionlint ../.github/workflows/ci.yaml")
}

// systemd-analyze only warns of most faults, and wants a unit's program to exist.
func TestSystemdAcceptsTheUnits(t *testing.T) {
	for _, program := range []string{"scheduler", "worker@"} {
		name := "stride-" + program + ".service"
		unit, err := os.ReadFile("../systemd/" + name)
		copied := filepath.Join(t.TempDir(), name)
		if err == nil {
			err = os.WriteFile(copied, []byte(strings.Replace(string(unit), "/usr/local/lib/stride/"+strings.TrimSuffix(program, "@"), os.Args[0], 1)), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		if output := run(t, nil, "systemd-analyze verify "+copied); strings.Contains(output, "stride-") {
			t.Error(output)
		}
	}
}
