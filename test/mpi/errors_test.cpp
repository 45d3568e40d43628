// One rank gets something wrong. A rank that did not hear of it would hang, and the test time out.

#include "test/mpi/spread.hpp"

namespace hornbeam::test {
namespace {

constexpr Index error_rows = 64;

TEST(DistributedErrors, BadPartitions) {
    EXPECT_ERROR(InvalidInput, mpi::Partition(MPI_COMM_WORLD, is_last_rank() ? -3 : 1), on_last_rank(), "-3");
    EXPECT_ERROR(Unsupported, mpi::Partition(MPI_COMM_WORLD, is_last_rank() ? Index{1} << 31 : 1),
                 on_last_rank(), "2147483648");
    const auto with_last = [](Index row) {
        return mpi::Partition(MPI_COMM_WORLD,
                              Array<Index>(exec(), {2 * rank(), is_last_rank() ? row : 2 * rank() + 1}));
    };
    EXPECT_ERROR(InvalidInput, with_last(99), on_last_rank(), "row 99", "out of range");
    EXPECT_ERROR(InvalidInput, with_last(0), "row 0", "to rank 0",
                 "again to rank " + std::to_string(ranks() - 1));
    EXPECT_ERROR(InvalidInput, mpi::Partition::even(MPI_COMM_WORLD, 10, 3), "10", "3");
    EXPECT_ERROR(InvalidInput, mpi::Partition(MPI_COMM_NULL, 1), "MPI_COMM_NULL");
}

TEST(DistributedErrors, BadArrays) {
    const Spread spread(evenly(), error_rows);
    const auto view_after = [&](const std::function<void(Matrix&)>& damage) {
        Matrix own = spread.own(tridiagonal(error_rows, 4));
        if (is_last_rank()) damage(own);
        mpi::csr_view(host(), spread.partition, own.row_ptrs, own.col_idxs, own.values);
    };
    EXPECT_ERROR(InvalidInput, view_after([](Matrix& a) { a.col_idxs[0] = 777; }), on_last_rank(),
                 "local row 0", "777", "64");
    EXPECT_ERROR(InvalidInput, view_after([](Matrix& a) { a.row_ptrs[1] = 9; }), on_last_rank(), "decrease");
    EXPECT_ERROR(InvalidInput, view_after([](Matrix& a) { a.row_ptrs.pop_back(); }), on_last_rank(),
                 "pointer");
    EXPECT_ERROR(InvalidInput, view_after([](Matrix& a) { a.values.pop_back(); }), on_last_rank(), "values");

    const Array<Index> indices(exec(), {0, is_last_rank() ? 64 : 1});
    EXPECT_ERROR(InvalidInput, mpi::Ghosts(exec(), spread.partition, indices), on_last_rank(), "ghost 64");
    EXPECT_ERROR(InvalidInput, mpi::triplet_assembler(exec(), spread.partition, indices, indices),
                 on_last_rank(), "triplet 1");
    EXPECT_ERROR(InvalidInput, mpi::element_assembler(exec(), spread.partition, indices, 2), on_last_rank(),
                 "node 64");
    const Dense<double> local(exec(), {spread.rows.size() + (is_last_rank() ? 1 : 0), 1});
    EXPECT_ERROR(InvalidInput, mpi::Dense<double>(spread.partition, local), on_last_rank());
}

TEST(DistributedErrors, BadCallsLeaveTheSolverUsable) {
    const Matrix model = grid(error_rows);
    const Spread spread(evenly(), error_rows);
    const AnyOperator a = spread.matrix(exec(), real_double, model);
    const AnySolver solver(exec(), a, Cg{.preconditioner = Amg{.coarsest_rows = 4}});
    const Block b = random_block({error_rows, 1});
    const Block misfit(Size{spread.rows.size() + (is_last_rank() ? 1 : 0), 1}, 1);
    EXPECT_ERROR(InvalidInput, solver.solve(misfit), on_last_rank(), "b");
    EXPECT_ERROR(InvalidInput, a.times(misfit), on_last_rank(), "x");
    EXPECT_ERROR(InvalidInput, solver.solve(spread.own(b), {.tolerance = is_last_rank() ? -1 : 1}),
                 on_last_rank(), "tolerance");
    if (ranks() > 1) {
        EXPECT_ERROR(InvalidInput, solver.solve(spread.own(b), {.max_iterations = 5 + rank()}),
                     "the ranks differ");
        EXPECT_ERROR(InvalidInput, solver.solve(Block(Size{spread.rows.size(), 1 + rank()})),
                     "the ranks differ");
        EXPECT_ERROR(InvalidInput, AnySolver(exec(), a, is_last_rank() ? SolverOptions(Cg{}) : Gmres{}),
                     "the ranks differ", "options");
        EXPECT_ERROR(InvalidInput,
                     spread.matrix(exec(), is_last_rank() ? complex_double : real_double, model),
                     "the ranks differ", "type");
        EXPECT_ERROR(InvalidInput, solver.set_matrix(csr(exec(), grid(std::ssize(spread.rows)))),
                     "distributed");
    }
    EXPECT_TRUE(solves(spread.solve(solver, b), real_double, model, b));
}

TEST_EACH(DistributedErrors, SetUpNamesTheGlobalRow, dealing, dealings()) {
    const Matrix good = grid(error_rows);
    const Spread spread(dealing, error_rows);
    const Block b = random_block({error_rows, 1});
    for (const Preconditioner& preconditioner :
         {Preconditioner(Jacobi{}), Preconditioner(Amg{.coarsest_rows = 4}), Preconditioner(Schwarz{}),
          Preconditioner(Ssor{})}) {
        // Multigrid accepts an empty row, but no other zero on the diagonal.
        const bool keeps_links = preconditioner.get_if<Amg>() != nullptr;
        const Matrix bad = edited(good, [=](Index row, Index column, Scalar value) {
            return row == 41 && (column == row || !keeps_links) ? 0 : value;
        });
        const AnyOperator a = spread.matrix(exec(), real_double, bad);
        const Gmres options{.preconditioner = preconditioner};
        const auto message = message_of<SetupFailed>([&] { AnySolver(exec(), a, options); });
        EXPECT_TRUE(mentions(message.value_or("nothing"), {"row 41"}));
        EXPECT_TRUE(is_same_on_all_ranks(message.value_or("")));

        spread.write_values(a, good);
        const AnySolver solver(exec(), a, options);
        spread.write_values(a, bad);
        EXPECT_ERROR(SetupFailed, solver.refresh(), "row 41");
        spread.write_values(a, good);
        solver.refresh();
        EXPECT_TRUE(solves(spread.solve(solver, b), real_double, good, b));
    }
}

TEST_EACH(DistributedErrors, NotANumberOnOneRankEndsTheSolve, method, common(methods())) {
    const Spread spread(evenly(), error_rows);
    const AnySolver solver(exec(), spread.matrix(exec(), real_double, grid(error_rows)), method.options);
    Block b = random_block({error_rows, 1});
    b(error_rows - 1) = nan;
    EXPECT_EQ(spread.solve(solver, b).result.status, Status::non_finite);
}

TEST(DistributedErrors, CallbacksThatThrowOnOneRank) {
    const Matrix model = laplacian({8, 8});
    const Spread spread(evenly(), error_rows);
    const AnyOperator a = spread.matrix(exec(), real_double, model);
    const Block b = random_block({error_rows, 1});
    Index calls = 0;
    const auto fail_once = [&] {
        if (is_last_rank() && ++calls == 6) throw std::runtime_error("the caller's own");
    };
    const auto copy = [&](const Block& x) { return fail_once(), x; };
    const Size own{spread.rows.size(), spread.rows.size()};
    const AnySolver logged(exec(), a, Cg{});
    logged.add_logger({.on_iteration = [&](const Iteration& /*step*/) { fail_once(); }});
    for (const AnySolver& solver :
         {logged,
          AnySolver(exec(), a,
                    Cg{.preconditioner = callback(host(), real_double, own, copy).as_preconditioner()}),
          AnySolver(exec(), a, Cg{.stop = {.criterion = [&](const Iteration& /*step*/) {
                                      return fail_once(), false;
                                  }}})}) {
        calls = 0;
        const auto message =
            message_of<std::runtime_error>([&] { static_cast<void>(spread.solve(solver, b)); });
        EXPECT_EQ(message, on_last_rank() + "the caller's own");
        EXPECT_TRUE(solves(spread.solve(solver, b), real_double, model, b));
    }
}

TEST(DistributedErrors, TheCallersExceptionBecomesOneErrorOnAllRanks) {
    const auto fail = [](bool fails) {
        mpi::together(MPI_COMM_WORLD, [&] {
            if (fails) throw std::domain_error("the caller's own");
        });
    };
    EXPECT_THROW(fail(true), std::domain_error);
    if (ranks() == 1) return;
    EXPECT_ERROR(Error, fail(is_last_rank()), on_last_rank() + "the caller's own");
    try {
        fail(is_last_rank());
    } catch (const Error& error) {
        EXPECT_EQ(message_of<std::domain_error>([&] { std::rethrow_if_nested(error); }).has_value(),
                  is_last_rank());
    }
}

TEST(DistributedErrors, CatchingAnotherRanksErrorLeavesNoRankBehind) {
    const mpi::Dense<double> x(exec(), mpi::Partition(MPI_COMM_WORLD, 1));
    x.fill(1);
    const auto work = [&] {
        if (is_last_rank()) throw InvalidInput("too early");
        for (int attempt = 0; attempt < 2; ++attempt) EXPECT_ERROR(InvalidInput, x.norm(), "too early");
    };
    EXPECT_ERROR(InvalidInput, mpi::together(MPI_COMM_WORLD, work), on_last_rank() + "too early");
    EXPECT_EQ(x.dot(x), ranks());
}

TEST(DistributedErrors, OperatorsThatSendMessagesMayThrowOnOneRank) {
    const Matrix model = laplacian({8, 8});
    const Spread spread(evenly(), error_rows);
    const AnyOperator stored = spread.matrix(exec(), real_double, model);
    const Block b = random_block({error_rows, 2});
    Index calls = 0;
    Index failing_call = 0;
    const auto fail_once = [&] {
        if (is_last_rank() && ++calls == failing_call) throw InvalidInput("the caller's own");
    };
    const ApplyFunction<double> before_hornbeams = [&](const Dense<double>& x, Dense<double>& y) {
        fail_once();
        stored.as<LinOp<double>>().apply(x, y);
    };
    const ApplyFunction<double> after_its_own = [&](const Dense<double>& x, Dense<double>& y) {
        y.copy_from(dense(host(), spread.own(model * spread.whole(read(x)))));
        fail_once();
    };
    for (const ApplyFunction<double>& product : {before_hornbeams, after_its_own}) {
        for (const SolverOptions& options : {SolverOptions(Cg{}), SolverOptions(PipelinedCg{})}) {
            failing_call = 0;
            const AnySolver solver(exec(), mpi::make_operator<double>(host(), spread.partition, product),
                                   options);
            for (failing_call = 1; failing_call < 12; ++failing_call) {
                calls = 0;
                EXPECT_ERROR(InvalidInput, spread.solve(solver, b), on_last_rank() + "the caller's own");
            }
            failing_call = 0;
            EXPECT_TRUE(solves(spread.solve(solver, b), real_double, model, b));
        }
    }
}

TEST(DistributedErrors, RanksThatMakeDifferentCalls) {
    if (ranks() == 1) GTEST_SKIP() << "it needs two ranks";
    const mpi::Csr<double> a = mpi::generate_problem(exec(), MPI_COMM_WORLD, "poisson:6");
    const mpi::Dense<double> x(exec(), a.row_partition());
    const mpi::Dense<double> y(exec(), a.row_partition());
    const auto solver = make_solver(a, Cg{});
    using Call = std::function<void()>;
    const std::vector<Call> calls{[&] { a.apply(x, y); },
                                  [&] { a.apply_adjoint(x, y); },
                                  [&] { static_cast<void>(x.norm()); },
                                  [&] { static_cast<void>(x.dot(y)); },
                                  [&] { solver.refresh(); },
                                  [&] { static_cast<void>(solver.solve(x, y)); }};
    for (std::size_t k = 0; k < calls.size(); ++k) {
        const auto message = message_of<InvalidInput>(calls[is_last_rank() ? k : (k + 1) % calls.size()]);
        EXPECT_TRUE(mentions(message.value_or("nothing"), {"the ranks differ"}));
        EXPECT_TRUE(is_same_on_all_ranks(message.value_or("")));
    }
}

TEST(DistributedErrors, PartitionsOfEqualSizesAreToldApart) {
    const Matrix model = grid(error_rows);
    const Spread spread(evenly(), error_rows);
    const std::vector<Index> backwards(spread.rows.rbegin(), spread.rows.rend());
    const Spread other(
        mpi::Partition(MPI_COMM_WORLD, array_view(host(), is_last_rank() ? backwards : spread.rows)));
    EXPECT_FALSE(spread.partition == other.partition);
    EXPECT_TRUE(spread.partition == mpi::Partition(MPI_COMM_WORLD, array_view(host(), spread.rows)));

    const auto a = spread.matrix(exec(), real_double, model).as<LinOp<double>>();
    const auto elsewhere = other.matrix(exec(), real_double, model).as<LinOp<double>>();
    const auto solver = make_solver(a, Cg{});
    const mpi::Dense<double> fits(exec(), spread.partition);
    const mpi::Dense<double> misfit(exec(), other.partition);
    const mpi::Ghosts ghosts(exec(), spread.partition, Array<Index>(exec(), {Index{1}}));
    const char* words = "another partition";
    EXPECT_ERROR(InvalidInput, a.apply(misfit, fits), "x has", words);
    EXPECT_ERROR(InvalidInput, a.apply_adjoint(fits, misfit), "y has", words);
    EXPECT_ERROR(InvalidInput, solver.solve(misfit, fits), "b has", words);
    EXPECT_ERROR(InvalidInput, solver.apply(fits, misfit), "y has", words);
    EXPECT_ERROR(InvalidInput, solver.set_matrix(elsewhere), words);
    EXPECT_ERROR(InvalidInput, make_solver(exec(), a, elsewhere), "the preconditioner's matrix", words);
    EXPECT_ERROR(InvalidInput, fits.dot(misfit), words);
    EXPECT_ERROR(InvalidInput, fits.add(1, misfit), words);
    EXPECT_ERROR(InvalidInput, fits.copy_from(misfit), words);
    EXPECT_ERROR(InvalidInput, misfit.fetch(ghosts), words);
    EXPECT_NO_THROW(a.apply(misfit.local(), fits));

    const auto mixed = spread.matrix(exec(), real_double, model, {}, &other).as<LinOp<double>>();
    EXPECT_ERROR(InvalidInput, make_solver(mixed), "one partition");
    EXPECT_ERROR(Unsupported, mixed.diagonal(), "different partitions");
}

TEST(DistributedErrors, AnOrderingNeedsAWholeMatrix) {
    if (ranks() == 1) GTEST_SKIP() << "it needs two ranks";
    const AnyOperator a = Spread(evenly(), error_rows).matrix(exec(), real_double, grid(error_rows));
    EXPECT_ERROR(Unsupported, AnySolver(exec(), a, Cg{.ordering = Ordering::rcm}), "distributed");
}

TEST(DistributedErrors, ASingularSubdomainIsNotASingularMatrix) {
    if (ranks() == 1) GTEST_SKIP() << "it needs two ranks";
    const mpi::Partition rows(MPI_COMM_WORLD, 1);
    const std::vector<int> row_ptrs{0, 1};
    const std::vector<int> col_idxs{(rank() + 1) % ranks()};
    const std::vector<double> values{1};
    const auto shift = mpi::csr_view(host(), rows, row_ptrs, col_idxs, values);
    EXPECT_ERROR(SetupFailed, make_solver(exec(), shift, Gmres{.preconditioner = Ilut{}}), "subdomain",
                 "overlap");
}

// The limit rises past every allocation of set-up, solve and refresh in turn.
TEST(DistributedErrors, OneRankRunsOutOfMemoryAnywhere) {
    const Matrix model = laplacian({24, 24});
    const Spread spread(evenly(), model.rows());
    const AnyOperator a = spread.matrix(host(), real_double, model);
    const Block b = random_block({model.rows(), 1});
    for (const SolverOptions& options :
         {SolverOptions(Cg{.preconditioner = Amg{.coarsest_rows = 20}}), SolverOptions(PipelinedCg{}),
          SolverOptions(
              Gmres{.preconditioner = Amg{.coarsening = Coarsening::aggregation, .coarsest_rows = 20}}),
          SolverOptions(Bicg{.preconditioner = Schwarz{}})}) {
        Index refusals = 0;
        for (Index limit = 2000;; limit += limit / 8, ++refusals) {
            const Executor tight =
                fresh_executor({.memory_limit = is_last_rank() ? std::optional(limit) : std::nullopt});
            const auto message = message_of<OutOfMemory>([&] {
                const AnySolver solver(tight, a, options);
                const AnyDense x(host(), real_double, spread.own(0.0 * b));
                EXPECT_TRUE(solver.solve(AnyDense(host(), real_double, spread.own(b)), x).converged());
                solver.refresh();
            });
            ASSERT_TRUE(is_same_on_all_ranks(message.value_or("")));
            if (!message) break;
        }
        EXPECT_GT(refusals, 5);
    }
}

TEST(DistributedErrors, TheCallersMessagesAndCommunicatorAreItsOwn) {
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank() % 2, 0, &half);
    int received = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &request);
    const mpi::Csr<double> a = mpi::generate_problem(exec(), half, "poisson:10");
    const auto solver = make_solver(a);
    const int sent = 42;
    MPI_Send(&sent, 1, MPI_INT, a.row_partition().rank(), 0, half);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_EQ(received, sent);
    MPI_Comm_free(&half);

    const mpi::Dense<double> b(exec(), a.row_partition());
    b.fill(1);
    EXPECT_TRUE(solver.solve(b, mpi::Dense<double>(exec(), a.row_partition())).converged());
}

}  // namespace
}  // namespace hornbeam::test
