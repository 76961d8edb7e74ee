// The benchmark's launch on River: an HTTP front, a board and a worker that runs the agent.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

type configuration struct {
	URL, Agent                                 string
	Pool, Concurrency, FetchCooldownMs, PollMs int
}

var (
	background = context.Background()
	finished   atomic.Int64
)

func newWorkers(pool *pgxpool.Pool, agent string) *river.Workers {
	enterProgress := groupCommit(func(ids, prompts []string) {
		must(pool.Exec(background, putSQL, ids, prompts, "In Progress"))
	})
	enterReview := groupCommit(func(ids, replies []string) {
		must(pool.Exec(background, finishSQL, ids, replies))
		finished.Add(int64(len(ids)))
	})
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[task]) error {
		enterProgress(job.Args)
		enterReview(task{job.Args.ID, spawnAgent(agent, job.Args.Text)})
		return nil
	}))
	return workers
}

// Starts River, and returns the function that commits a task together with its job.
func startQueue(settings configuration) func(task) {
	// The table starts empty, and a plan cached then must not scan it once it has grown.
	url := fmt.Sprintf("%s?pool_max_conns=%d&enable_seqscan=off", settings.URL, settings.Pool)
	pool := must(pgxpool.New(background, url))
	driver := riverpgxv5.New(pool)
	quiet := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	migrator := must(rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet}))
	must(migrator.Migrate(background, rivermigrate.DirectionUp, nil))

	client := must(river.NewClient(driver, &river.Config{
		Logger:            quiet,
		Workers:           newWorkers(pool, settings.Agent),
		FetchCooldown:     time.Duration(settings.FetchCooldownMs) * time.Millisecond,
		FetchPollInterval: time.Duration(settings.PollMs) * time.Millisecond,
		Queues: map[string]river.QueueConfig{
			river.QueueDefault: {MaxWorkers: settings.Concurrency},
		},
	}))
	check(client.Start(background))

	return groupCommit(func(ids, prompts []string) {
		jobs := make([]river.InsertManyParams, len(ids))
		for i := range ids {
			jobs[i].Args = task{ids[i], prompts[i]}
		}
		check(pgx.BeginFunc(background, pool, func(transaction pgx.Tx) error {
			must(transaction.Exec(background, putSQL, ids, prompts, "Backlog"))
			_, err := client.InsertManyFastTx(background, transaction, jobs)
			return err
		}))
	})
}

// A POST creates a task. Any other request gets the number of finished launches.
func front(create func(task)) http.HandlerFunc {
	return func(response http.ResponseWriter, request *http.Request) {
		answer := strconv.FormatInt(finished.Load(), 10)
		if request.Method == http.MethodPost {
			var body struct{ Prompt string }
			check(json.NewDecoder(request.Body).Decode(&body))
			id := make([]byte, 16)
			must(rand.Read(id))
			created := task{fmt.Sprintf("%x", id), body.Prompt}
			create(created)
			answer = fmt.Sprintf(`{"id":%q}`, created.ID)
		}
		response.Header().Set("Content-Length", strconv.Itoa(len(answer)))
		io.WriteString(response, answer)
	}
}

func main() {
	var settings configuration
	check(json.Unmarshal([]byte(os.Args[1]), &settings))
	create := startQueue(settings)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go http.Serve(listener, front(create))
	fmt.Println("port", listener.Addr().(*net.TCPAddr).Port)
	// Stdin ends with the benchmark.
	io.Copy(io.Discard, os.Stdin)
}
