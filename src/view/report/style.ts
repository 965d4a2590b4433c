export const STYLE = `
:root{color-scheme:light dark;--page:#f6f6f3;--card:#fff;--sunk:#f4f4f1;--line:#e0e0da;--ink:#1c1d1f;--quiet:#62656b;
--good:#17713a;--good-wash:#e4f5e9;--bad:#b72424;--bad-wash:#fdebea;--warn:#855800;--warn-wash:#fdf2d5;
--busy:#2758b8;--busy-wash:#e7eefc;--mono:ui-monospace,SFMono-Regular,Menlo,Consolas,"DejaVu Sans Mono",monospace}
@media (prefers-color-scheme:dark){:root{--page:#111316;--card:#1a1d21;--sunk:#22262b;--line:#32373e;--ink:#e7e9ec;
--quiet:#9ea5ae;--good:#62d189;--good-wash:#173123;--bad:#ff8b84;--bad-wash:#3b1e1f;--warn:#edc055;--warn-wash:#372d14;
--busy:#8db4ff;--busy-wash:#1d2a44}}
*{box-sizing:border-box}
body{margin:0;background:var(--page);color:var(--ink);font:15px/1.5 system-ui,-apple-system,"Segoe UI",Roboto,sans-serif;
overflow-wrap:anywhere;-webkit-text-size-adjust:100%}
main{max-width:1080px;margin:auto;padding:28px 24px 40px}
h1,h2,h3,h4,p,pre,ul,dl,dd,blockquote{margin:0}
ul{padding:0;list-style:none}
code,pre{font:13px/1.5 var(--mono)}
.good{--tone:var(--good);--wash:var(--good-wash)}.bad{--tone:var(--bad);--wash:var(--bad-wash)}
.warn{--tone:var(--warn);--wash:var(--warn-wash)}.busy{--tone:var(--busy);--wash:var(--busy-wash)}
.quiet{--tone:var(--quiet);--wash:var(--sunk)}
small,.remark,dt,th,footer{color:var(--quiet);font-size:13px;font-weight:400}
section{margin-top:28px}
h2{font-size:17px;margin-bottom:10px}h2 small{margin-left:6px}
h4{color:var(--quiet);font-size:11.5px;font-weight:600;letter-spacing:.05em;text-transform:uppercase}
.card{background:var(--card);border:1px solid var(--line);border-radius:10px;overflow:hidden}
.card+.card{margin-top:12px}
.pad,.rows>li{padding:14px 18px}.rows>li+li{border-top:1px solid var(--line)}
.stack>*+*{margin-top:8px}.stack>*+h4{margin-top:16px}
.prose{white-space:pre-wrap;max-height:24em;overflow:auto}
.badge{display:inline-block;padding:1px 9px;border-radius:12px;background:var(--wash);color:var(--tone);font-size:13px;font-weight:600}
.note{padding:8px 12px;border-left:3px solid var(--tone);border-radius:0 6px 6px 0;background:var(--wash);font-size:14px}
.note b{color:var(--tone)}
.output{padding:10px 12px;border-radius:6px;background:var(--sunk);white-space:pre-wrap;max-height:24em;overflow:auto}
.line{display:flex;flex-wrap:wrap;align-items:baseline;gap:6px 10px}.line>.end{margin-left:auto}
.tests{display:grid;grid-template-columns:6.5em minmax(0,1fr);align-items:baseline;gap:4px 10px}
.tests dt{color:var(--tone);font-weight:600}.tests .output{margin:4px 0}
.end>.badge{min-width:6.6em;text-align:center}

.task{font-size:20px;font-weight:600;line-height:1.3;margin:2px 0 16px}
.verdict{padding:20px 18px;background:var(--wash)}
.verdict h1{color:var(--tone);font-size:32px;line-height:1.1}
.verdict .reason{font-size:16px}.verdict .badge{background:var(--card)}
.facts{display:flex;flex-wrap:wrap;gap:12px 40px}.facts dd{line-height:1.2;font-size:19px;font-weight:600}
.facts small{display:inline-block}
.places{display:grid;grid-template-columns:auto 1fr;align-items:baseline;gap:6px 16px;border-top:1px solid var(--line)}
.places code{user-select:all}

.lane{display:grid;grid-template-columns:84px 1fr;align-items:center;gap:8px;font-size:13px}
.lane+.lane{margin-top:4px}.lane>svg{display:block;width:100%;height:24px;overflow:visible}
.lane line{stroke:var(--line)}.lane rect{fill:var(--wash);stroke:var(--tone)}
.lane text{fill:var(--tone);font-size:12px}.lane.key{margin-top:8px}

.work>header{border-bottom:1px solid var(--line)}.work h3{font:600 15px var(--mono)}
.sides{display:grid;grid-template-columns:minmax(0,1fr) minmax(0,2fr)}
.sides>*+*{border-left:1px solid var(--line)}
.rivals{display:grid;grid-template-columns:repeat(auto-fit,minmax(280px,1fr));gap:12px}.rivals>.card{margin:0}
.rivals .places{border:0;padding-bottom:0}.chosen{border:2px solid var(--good)}.chosen .end{color:var(--good)}
.file{border:1px solid var(--line);border-radius:6px;overflow:hidden}
.file summary{padding:5px 10px;background:var(--sunk);cursor:pointer}
.count{color:var(--tone);font:600 12.5px var(--mono);white-space:nowrap}
.diff{max-height:30em;overflow:auto;font-size:12.5px;tab-size:4}
.diff span{display:block;padding:0 10px 0 calc(10px + 2ch);text-indent:-2ch;white-space:pre-wrap}
.diff .add{background:var(--good-wash)}.diff .del{background:var(--bad-wash)}.diff .hunk,.diff .meta{color:var(--quiet)}

table{width:100%;border-collapse:collapse;font-variant-numeric:tabular-nums}
th,td{padding:8px 18px 8px 0;text-align:right;white-space:nowrap}
th:first-child,td:first-child{padding-left:18px;text-align:left;white-space:normal}
td{border-top:1px solid var(--line)}tfoot td{font-weight:600}
.share{width:30%;text-align:left}.share svg{display:block;width:100%;height:8px;fill:var(--busy)}
footer{margin-top:28px}

@media (max-width:720px){main{padding:16px 12px 28px}.pad,.rows>li,.verdict{padding:12px}
.sides{grid-template-columns:minmax(0,1fr)}.sides>*+*{border-left:0;border-top:1px solid var(--line)}
.facts{display:grid;grid-template-columns:1fr 1fr;gap:12px}.line>.end{margin-left:0;flex-basis:100%}
.lane{grid-template-columns:62px 1fr;font-size:12px}.wide{display:none}h2 small{display:block;margin:0}
th,td{padding-right:12px}th:first-child,td:first-child{padding-left:12px}}
@media print{.diff,.output,.prose{max-height:none}}
`;
