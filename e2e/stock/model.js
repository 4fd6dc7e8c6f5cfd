// A stand-in for Anthropic's API on loopback, whose answers a test writes.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/**
 * Serves the Messages API. A prompt "PART:name" starts the async function `parts[name]`, which gets a
 * function that has the client call tools and resolves to the text of their results. When the part
 * returns, the model's turn ends. `failures` collects what the parts throw.
 */
export async function scriptedModel(parts) {
  const [playing, failures] = [new Map(), []];

  /** Gives a part the results of its last calls, and resolves to its next calls, or to none. */
  const advance = (name, results) =>
    new Promise((answer) => {
      if (playing.has(name)) return playing.get(name)(results, answer);
      const call = (...calls) =>
        new Promise((resume) => {
          playing.set(name, (results, next) => ((answer = next), resume(results)));
          answer(calls);
        });
      parts[name](call)
        .catch((error) => failures.push(error))
        .then(() => (playing.set(name, (_, next) => next([])), answer([])));
    });

  const server = createServer(async (request, response) => {
    if (new URL(request.url, 'http://model').pathname !== '/v1/messages') return response.end('{}');
    const { model, messages, tools } = await json(request);
    const heard = messages.filter(({ role }) => role === 'user').map(({ content }) => [content].flat());
    const prompts = heard.flat().filter(({ type }) => type !== 'tool_result');
    const name = [...JSON.stringify(prompts).matchAll(/PART:(\w+)/g)].at(-1)?.[1];
    const results = heard.at(-1).flatMap((block) => (block.type === 'tool_result' ? block.content : []));
    const calls = name && tools?.length ? await advance(name, results.map((part) => part.text ?? part).join('\n')) : [];
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of eventsOf(model, calls)) response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, failures, stop: () => server.close().closeAllConnections() };
}

function* eventsOf(model, calls) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  yield { type: 'message_start', message: { id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model, content: [], usage } };
  for (const [index, call] of (calls.length ? calls : [undefined]).entries()) {
    const content_block = call ? { type: 'tool_use', id: `toolu_${randomUUID()}`, name: call.name, input: {} } : { type: 'text', text: '' };
    const delta = call ? { type: 'input_json_delta', partial_json: JSON.stringify(call.input) } : { type: 'text_delta', text: 'Finished.' };
    yield { type: 'content_block_start', index, content_block };
    yield { type: 'content_block_delta', index, delta };
    yield { type: 'content_block_stop', index };
  }
  yield { type: 'message_delta', delta: { stop_reason: calls.length ? 'tool_use' : 'end_turn' }, usage };
  yield { type: 'message_stop' };
}
