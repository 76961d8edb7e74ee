package main

import "log"

// The board has one row for each task, and no sessions, transcript or history.
const (
	putSQL = `insert into tasks (id, prompt, state)
	  select id, text, $3 from unnest($1::uuid[], $2::text[]) as t (id, text)
	  on conflict (id) do update set state = excluded.state`
	finishSQL = `update tasks
	  set state = 'Review', reply = ($2::text[])[array_position($1::uuid[], id)]
	  where id = any ($1)`
)

// Text is the prompt on the way in and the reply on the way out.
type task struct{ ID, Text string }

func (task) Kind() string { return "launch" }

// Calls that arrive while a write is in flight share the next one, and return once it has committed.
func groupCommit(write func(ids, texts []string)) func(task) {
	type call struct {
		task
		done chan struct{}
	}
	calls := make(chan call, 4096)
	go func() {
		for first := range calls {
			batch := []call{first}
			for len(calls) > 0 {
				batch = append(batch, <-calls)
			}
			var ids, texts []string
			for _, waiting := range batch {
				ids, texts = append(ids, waiting.ID), append(texts, waiting.Text)
			}
			write(ids, texts)
			for _, waiting := range batch {
				close(waiting.done)
			}
		}
	}()
	return func(item task) {
		done := make(chan struct{})
		calls <- call{item, done}
		<-done
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
