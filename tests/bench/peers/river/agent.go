package main

import (
	"encoding/json"
	"log"
	"os"
	"os/exec"
)

type object = map[string]any

// Runs one turn in a new child process and returns once that process is gone.
func spawnAgent(path, prompt string) (reply string) {
	child := exec.Command(path)
	child.Stderr = os.Stderr
	stdin, stdout := must(child.StdinPipe()), must(child.StdoutPipe())
	check(child.Start())
	encoder, decoder := json.NewEncoder(stdin), json.NewDecoder(stdout)

	type result struct{ SessionID, StopReason string }
	request := func(id int, method string, params object) result {
		check(encoder.Encode(object{"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
		for {
			var message struct {
				ID     int
				Result result
				Params struct {
					Update struct{ Content struct{ Text string } }
				}
			}
			check(decoder.Decode(&message))
			if message.ID == id {
				return message.Result
			}
			reply += message.Params.Update.Content.Text
		}
	}
	request(1, "initialize", object{"protocolVersion": 1, "clientCapabilities": object{}})
	session := request(2, "session/new", object{"cwd": "/", "mcpServers": []any{}}).SessionID
	blocks := []object{{"type": "text", "text": prompt}}
	turn := request(3, "session/prompt", object{"sessionId": session, "prompt": blocks})
	if turn.StopReason != "end_turn" {
		log.Fatal("agent ended mid-turn")
	}
	stdin.Close()
	check(child.Wait())
	return reply
}
