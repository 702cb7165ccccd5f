// A server's questions for the client. The host lets no sandbox wait for a person, so the call returns with the question,
// and its request stays open in the server until the call is made again with the answer.

import { connect, listenForQuestions, refuse, request, send } from "./connection.js";
import { host } from "./host.js";

const CAPABILITY = { "elicitation/create": "elicitation", "sampling/createMessage": "sampling", "roots/list": "roots" };
/** Questions that nobody has come back to answer. The oldest is refused to make room. */
const MAX_WAITING = 16;

const waiting = new Map();

const isFailure = ({ result, error }) => Boolean(error || result?.isError);

function needs(key, { method, params }) {
  return { needs: JSON.stringify({ requests: { [key]: { method, params } }, state: key }) };
}

/** Sends a request, or goes on with the one that a question interrupted. Resolves to its response, or to `{ needs }`. */
export async function exchange(method, params) {
  await connect();
  const { client, state, answers } = JSON.parse(host.info());
  const resumed = waiting.get(state);
  waiting.delete(state);
  if (resumed && answers?.[state]) send({ id: resumed.question.id, result: answers[state] });
  else if (resumed) refuse(resumed.question);
  const response = resumed?.response ?? request(method, { ...params, _meta: { progressToken: 1 } });

  let refused;
  const asked = new Promise((resolve) => {
    listenForQuestions((question) => {
      if (!client?.[CAPABILITY[question.method]]) return refuse((refused = question));
      listenForQuestions();
      resolve({ question });
    });
  });
  const outcome = await Promise.race([response, asked]);
  listenForQuestions();
  // If the server could not do without the answer, the host says which grant, or which kind of client, it takes.
  if (!outcome.question) return CAPABILITY[refused?.method] && isFailure(outcome) ? needs("refused", refused) : outcome;

  const key = crypto.randomUUID();
  waiting.set(key, { question: outcome.question, response });
  for (const [old, { question }] of [...waiting].slice(0, -MAX_WAITING)) {
    waiting.delete(old);
    refuse(question);
  }
  return needs(key, outcome.question);
}
