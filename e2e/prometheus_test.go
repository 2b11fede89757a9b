package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"daybreak/internal/testenv"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

const alertsFile = "../deploy/monitoring/alerts.yaml"

func TestAlerts(t *testing.T) {
	t.Parallel()
	outputOf(t, exec.CommandContext(patience(t), "promtool", "check", "rules", alertsFile))
	outputOf(t, exec.CommandContext(patience(t), "promtool", "test", "rules", "../deploy/monitoring/alerts_test.yaml"))
}

// leaves lists the values in a JSON document, each after its path.
func leaves(path string, node any) (found []string) {
	switch node := node.(type) {
	case map[string]any:
		for key, child := range node {
			found = append(found, leaves(path+"."+key, child)...)
		}
	case []any:
		for i, child := range node {
			found = append(found, leaves(fmt.Sprint(path, ".", i), child)...)
		}
	default:
		found = []string{fmt.Sprint(path, ": ", node)}
	}
	return found
}

// dashboardQueries reads the dashboard with Grafana's own types, which must know its every field.
func dashboardQueries(t *testing.T) (queries []string) {
	text, err := os.ReadFile("../deploy/monitoring/grafana.json")
	must(t, err)
	cog.NewRuntime().RegisterPanelcfgVariant(timeseries.VariantConfig())
	cog.NewRuntime().RegisterDataqueryVariant(prometheus.VariantConfig())
	var board dashboard.Dashboard //nolint:staticcheck // The file is in the first schema, which older versions of Grafana can import too.
	var given, known any
	must(t, errors.Join(json.Unmarshal(text, &board), json.Unmarshal(text, &given)))
	text, err = json.Marshal(board)
	must(t, errors.Join(err, json.Unmarshal(text, &known)))
	for _, leaf := range leaves("", given) {
		if !slices.Contains(leaves("", known), leaf) {
			t.Errorf("Grafana does not know %s", leaf)
		}
	}
	filled := strings.NewReplacer("$job", "daybreak", "$__rate_interval", "1m")
	for _, panel := range board.Panels {
		for _, target := range panel.Panel.Targets {
			queries = append(queries, filled.Replace(target.(*prometheus.Dataquery).Expr))
		}
	}
	return queries
}

// checkMonitoring has a real Prometheus scrape a whole pipeline. Each of the dashboard's queries must then have an answer,
// and so must each metric that an alert names.
func checkMonitoring(t *testing.T, user, password string, targets []string) {
	dir, addr := t.TempDir(), testenv.UnusedAddr(t)
	must(t, os.WriteFile(filepath.Join(dir, "config.yaml"), fmt.Appendf(nil, `
scrape_configs:
  - job_name: daybreak
    scrape_interval: 2s
    basic_auth: {username: %q, password: %q}
    static_configs: [{targets: [%s]}]
`, user, password, strings.Join(targets, ", ")), 0o600))
	server := background(t, nil, "prometheus", "--config.file", filepath.Join(dir, "config.yaml"), "--storage.tsdb.path", dir, "--web.listen-address", addr)
	_, err := server.Await(patience(t), regexp.MustCompile("Server is ready"))
	must(t, err)

	alerts, err := os.ReadFile(alertsFile)
	must(t, err)
	queries := append(dashboardQueries(t), regexp.MustCompile(`daybreak_\w+(\{.*?\})?`).FindAllString(string(alerts), -1)...)
	for _, query := range queries {
		await(t, "an answer to "+query, func() bool {
			status, body := fetchPage(t, addr, "/api/v1/query?query="+url.QueryEscape(query))
			var reply struct{ Data struct{ Result []any } }
			if status != http.StatusOK || json.Unmarshal([]byte(body), &reply) != nil {
				t.Fatalf("%s: %s", query, body)
			}
			return len(reply.Data.Result) > 0
		})
	}
}
