import { render } from 'preact';
import { App } from './app.tsx';
import { onShortcut } from './navigation.ts';
import './style.css';

addEventListener('keydown', onShortcut);
render(<App />, document.body.appendChild(document.createElement('div')));
