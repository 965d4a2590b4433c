import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Mailbox } from '../../src/agents/mailbox.ts';
import { oneAgent, VENDOR_BACKENDS } from '../support/one-agent.ts';
import { eventually } from '../support/world.ts';

const reply = { reply: { summary: 'Done.' } };
const times = (request, word) => JSON.stringify(request.body).split(word).length - 1;

for (const { backend, skip } of VENDOR_BACKENDS) {
  describe.skipIf(skip)(backend, () => {
    test('a message is in the very next request, cuts nothing off, and stays in the thread', async () => {
      const agent = oneAgent(backend);
      const mailbox = new Mailbox();
      const sent = {};
      const sending = (word, step) => () => {
        sent[word] = mailbox.send(`${word} "as\ttyped" \\ $(true)\n漢字 😀 <b>`);
        return step;
      };
      const model = await agent.start([
        { run: 'touch started; until [ -e go ]; do sleep 0.05; done; echo "whole""ness"' },
        sending('Cobalt', { run: 'exit 3' }),
        sending('Indigo', reply),
        reply,
      ]);
      const turn = agent.turn({ mailbox });
      await eventually(() => existsSync(join(agent.workspace, 'started')));
      sent.Azure = mailbox.send('Azure!');
      writeFileSync(join(agent.workspace, 'go'), '');
      expect(await turn).toMatchObject({ ending: 'finished' });
      mailbox.close();

      expect([await sent.Azure, await sent.Cobalt, await sent.Indigo]).toEqual([true, true, false]);
      await agent.turn({ prompt: 'Go on.', thread: { id: agent.threads[0], promptAfresh: 'Anew.' } });
      const seen = model.requests.map((request) =>
        ['wholeness', 'Azure!', 'Cobalt'].map((word) => times(request, word)),
      );
      expect(seen).toEqual([
        [0, 0, 0],
        [1, 1, 0],
        [1, 1, 1],
        [1, 1, 1],
      ]);
    });
  });
}

test('a message that the model got only in part has not arrived, and a second start gets all messages again', async () => {
  const mailbox = new Mailbox();
  const [short, long] = [mailbox.send('Short.'), mailbox.send('A long one.')];
  expect([mailbox.takeNew(), mailbox.takeNew()]).toEqual(['Short.\n\nA long one.', '']);
  mailbox.noteRequest(Buffer.from('{"input":"Short. A long…"}'));
  expect(mailbox.takeAll()).toBe('Short.\n\nA long one.');
  mailbox.close();
  expect([await short, await long]).toEqual([true, false]);
});
