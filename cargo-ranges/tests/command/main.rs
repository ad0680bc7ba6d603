//! Runs the command on projects that the tests write.

mod command_line;
mod layouts;
mod marking;
mod own_marks;
mod project;
