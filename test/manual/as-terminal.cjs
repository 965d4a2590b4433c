// Makes fak lay its output out as for a terminal of this width, while the test still reads stdout and stderr apart.
Object.assign(process.stdout, { isTTY: true, columns: 110 });
