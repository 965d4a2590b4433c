import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { eventually } from '../support/world.ts';

/** Starts `fak ui` in a world, and speaks to it as its page does. */
export async function startUi(world, flags = ['--no-open'], options = {}) {
  const ended = world.fak(['ui', ...flags], options);
  const [line] = await Promise.race([
    once(ended.child.stdout, 'data'),
    ended.then(({ stderr }) => Promise.reject(new Error(stderr))),
  ]);
  const address = line.trim();
  const send = async (path, { body, headers } = {}) => {
    const sent = request(new URL(path, address), { method: body ? 'POST' : 'GET', headers, agent: false });
    const [response] = await once(sent.end(body && JSON.stringify(body)), 'response');
    const answer = await text(response);
    const json = answer.startsWith('{') ? JSON.parse(answer) : undefined;
    return { status: response.statusCode, headers: response.headers, text: answer, json };
  };
  const get = async (name, query) => (await send(`api/${name}?${new URLSearchParams(query)}`)).json;
  const post = async (name, body) => (await send(`api/${name}`, { body })).json;
  /** Waits until the run or the wave has this button. */
  const offered = (id, button) =>
    eventually(async () => (await get('subject', { id })).decisions.find((each) => each.button === button));
  const press = async (id, button, typed = '') =>
    post('decide', { id, key: (await offered(id, button)).key, text: typed });
  /** The words of the list's rows, by group. */
  const listed = async (find = '') => {
    const { groups } = await get('list', { find, most: 25 });
    return Object.fromEntries(groups.map(({ title, rows }) => [title, rows.map(({ word }) => word)]));
  };
  return { address, ended, send, get, post, offered, press, listed };
}
