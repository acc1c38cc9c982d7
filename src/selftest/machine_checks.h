/*
 * The checks of how this machine schedules and isolates its CPUs, and of what watching them costs.
 */
#pragma once

#include "selftest/checker.h"

enum grade check_throttling(struct checker *checker);
enum grade check_preemption(struct checker *checker);
enum grade check_cpus(struct checker *checker);
enum grade check_isolation(struct checker *checker);
enum grade check_interrupts(struct checker *checker);
enum grade check_cost(struct checker *checker);
