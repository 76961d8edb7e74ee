// Answers queries for IPv4 addresses from a hosts file, where a container finds Docker's name server.
import dgram from 'node:dgram';

import { readLines } from '../support/paths.js';

const HEADER_BYTES = 12;
const TYPE_AND_CLASS_BYTES = 4;
// A pointer to the question's name, type A, class IN, a life of one second, and four bytes of data.
const ANSWER_START = Buffer.from('c00c00010001000000010004', 'hex');

const server = dgram.createSocket('udp4', (query, asker) => {
  const name = query.toString('ascii', HEADER_BYTES + 1, HEADER_BYTES + 1 + query[HEADER_BYTES]);
  const answers = readLines(process.argv[2])
    .map((line) => line.split(' '))
    .filter((words) => words.includes(name))
    .map(([address]) => Buffer.concat([ANSWER_START, Buffer.from(address.split('.'))]));
  const question = query.subarray(0, query.indexOf(0, HEADER_BYTES) + 1 + TYPE_AND_CLASS_BYTES);
  question.writeUInt16BE(0x8180, 2);
  question.writeUInt16BE(answers.length, 6);
  server.send(Buffer.concat([question, ...answers]), asker.port, asker.address);
});
server.bind(53, '127.0.0.11', () => console.log('listening'));
