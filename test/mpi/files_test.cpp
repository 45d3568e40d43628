#include <unistd.h>

#include <array>
#include <filesystem>

#include "test/mpi/spread.hpp"
#include "test/support/data_files.hpp"

namespace hornbeam::test {
namespace {

/// One that all ranks see, with this text.
class SharedFile {
public:
    explicit SharedFile(const std::string& text) {
        int process = getpid();
        MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD);
        path =
            std::filesystem::temp_directory_path() / ("hornbeam-ranks-" + std::to_string(process) + ".mtx");
        if (rank() == 0) std::ofstream(path) << text;
        MPI_Barrier(MPI_COMM_WORLD);
    }
    SharedFile(const SharedFile&) = delete;
    SharedFile& operator=(const SharedFile&) = delete;
    ~SharedFile() {
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank() == 0) std::remove(path.c_str());
    }

    std::string path;
};

/// One for this rank alone, with this text after the banner's first two words.
class OwnFile {
public:
    explicit OwnFile(const std::string& text)
        : path(std::filesystem::temp_directory_path() /
               ("hornbeam-own-" + std::to_string(getpid()) + ".mtx")) {
        std::ofstream(path) << "%%MatrixMarket matrix " << text;
    }
    OwnFile(const OwnFile&) = delete;
    OwnFile& operator=(const OwnFile&) = delete;
    ~OwnFile() { std::remove(path.c_str()); }

    std::string path;
};

template <Value V>
void expect_same_matrix(const mpi::Csr<V>& shared, const Csr<V>& whole) {
    const Matrix model = AnyCsr(whole).read();
    const Spread rows(shared.row_partition());
    EXPECT_EQ(shared.global_nonzeros(), whole.nonzeros());
    EXPECT_EQ(widen(shared.values().to_vector()), rows.own(model).values);
    const Block x = random_block({model.columns, 1});
    EXPECT_TRUE(near(rows.whole(AnyOperator(shared).times(Spread(shared.column_partition()).own(x))),
                     model * x, 1e-13));
}

TEST(DistributedFiles, EachRankGeneratesItsRows) {
    for (const std::string& name : problem_names()) {
        SCOPED_TRACE(name);
        const std::string spec = name + (name == "unstructured" ? ":19" : ":7");
        expect_same_matrix(mpi::generate_problem(exec(), MPI_COMM_WORLD, spec),
                           generate_problem(host(), spec));
        const mpi::Dense<double> modes = mpi::problem_near_nullspace(exec(), MPI_COMM_WORLD, spec);
        EXPECT_TRUE(
            equal(Spread(modes.partition()).whole(read(modes)), read(problem_near_nullspace(host(), spec))));
    }
    EXPECT_ERROR(InvalidInput,
                 mpi::generate_problem(exec(), MPI_COMM_WORLD, is_last_rank() ? "mesh:0" : "mesh:3"),
                 on_last_rank());
}

TEST(DistributedFiles, EachRankKeepsItsRows) {
    for (const char* body :
         {"coordinate real general\n7 3 4\n7 1 1\n1 3 2\n7 1 4\n4 2 8\n",
          "coordinate complex hermitian\n7 7 3\n7 1 1 2\n2 2 3 0\n5 4 4 5\n",
          "array real general\n7 2\n1\n2\n3\n0\n5\n6\n7\n8\n9\n10\n11\n12\n13\n14\n",
          "array complex hermitian\n2 2\n1 0\n2 3\n4 0\n", "array real skew-symmetric\n3 3\n1\n2\n3\n"}) {
        SCOPED_TRACE(body);
        const SharedFile file(std::string("%%MatrixMarket matrix ") + body);
        expect_same_matrix(mpi::read_csr<Scalar>(exec(), MPI_COMM_WORLD, file.path),
                           read_csr<Scalar>(host(), file.path));
        const Block whole = AnyDense(read_dense<Scalar>(host(), file.path)).read();
        const Spread spread(dealings()[2], whole.size.rows);
        const mpi::Dense<Scalar> vectors = mpi::read_dense<Scalar>(exec(), spread.partition, file.path);
        EXPECT_TRUE(equal(AnyDense(vectors.local()).read(), spread.own(whole)));

        expect_same_matrix(mpi::read_csr<Scalar>(exec(), spread.partition, file.path),
                           read_csr<Scalar>(host(), file.path));

        write_matrix_market(file.path, vectors);
        EXPECT_TRUE(equal(AnyDense(read_dense<Scalar>(host(), file.path)).read(), whole));
    }
}

TEST(DistributedFiles, FaultsReachAllRanks) {
    const SharedFile file("%%MatrixMarket matrix coordinate real symmetric\n7 7 2\n7 6 1\n6 7 1\n");
    EXPECT_ERROR(InvalidInput, mpi::read_csr<double>(exec(), MPI_COMM_WORLD, file.path), "(6, 7)", "twice");
    EXPECT_ERROR(InvalidInput,
                 mpi::read_csr<double>(exec(), MPI_COMM_WORLD, is_last_rank() ? "absent.mtx" : file.path),
                 on_last_rank(), "absent.mtx");
    const mpi::Partition rows = mpi::Partition::even(MPI_COMM_WORLD, 9);
    EXPECT_ERROR(InvalidInput, mpi::read_dense<double>(exec(), rows, file.path), "7 rows", "9");
    EXPECT_ERROR(InvalidInput, write_matrix_market(file.path + "/x", mpi::Dense<double>(exec(), rows)),
                 file.path);
}

TEST(DistributedFiles, TheDiagonalIsWhereTheFileHasIt) {
    const std::vector<Index> upside_down = rank() == 0 ? std::vector<Index>{2, 1, 0} : std::vector<Index>{};
    const mpi::Partition rows(MPI_COMM_WORLD, array_view(host(), upside_down));
    const auto read_symmetric = [&](const std::string& body) {
        return mpi::read_csr<double>(exec(), rows, OwnFile("coordinate real symmetric\n" + body).path);
    };
    EXPECT_ERROR(InvalidInput, read_symmetric("3 3 2\n3 1 5\n1 3 5\n"), "twice");
    EXPECT_EQ(read_symmetric("3 3 4\n2 1 5\n2 3 5\n3 3 1\n3 3 1\n").global_nonzeros(), 5);
}

TEST(DistributedFiles, DifferentFilesAreRefused) {
    if (ranks() == 1) GTEST_SKIP() << "it takes two ranks to differ";
    using V = std::complex<float>;
    const mpi::Partition rows = mpi::Partition::even(MPI_COMM_WORLD, 2);
    const std::string sparse = "coordinate real general\n2 2 2\n1 1 1\n2 2 3\n";
    const std::string dense = "array real general\n2 1\n1\n3\n";
    const std::vector<std::array<std::string, 3>> cases{
        {sparse, "coordinate real general\n2 2 2\n1 1 -1\n2 2 3\n", "entries"},
        {sparse, "coordinate real general\n2 2 2\n1 1 3\n2 2 1\n", "entries"},
        {sparse, "coordinate real general\n2 2 2\n1 2 1\n2 1 3\n", "entries"},
        {sparse, "coordinate complex general\n2 2 2\n1 1 1 0\n2 2 3 1\n", "entries"},
        {sparse, "coordinate real general\n2 3 2\n1 1 1\n2 2 3\n", "size"},
        {sparse, "coordinate real general\n3 3 2\n1 1 1\n2 2 3\n", "size"},
        {sparse, "array real general\n2 2\n1\n2\n2\n3\n", "entries"},
        {"coordinate real general\n2 2 1\n2 1 1\n", "coordinate real symmetric\n2 2 1\n2 1 1\n", "entries"},
        {dense, "array real general\n2 1\n3\n1\n", "entries"},
        {dense, "array real general\n2 2\n1\n3\n1\n3\n", "size"},
        {"array real general\n2 1\n1\n0\n", "array real general\n2 1\n1\n1e-50\n", "entries"}};
    for (const auto& [usual, other, what] : cases) {
        SCOPED_TRACE(other);
        const OwnFile file(is_last_rank() ? other : usual);
        const std::string message = "differs from rank 0's in its " + what;
        EXPECT_ERROR(InvalidInput, mpi::read_csr<V>(exec(), MPI_COMM_WORLD, MatrixMarketReader(file.path)),
                     on_last_rank(), message);
        EXPECT_ERROR(InvalidInput, mpi::read_csr<V>(exec(), rows, file.path), on_last_rank(), message);
        EXPECT_ERROR(InvalidInput, mpi::read_dense<V>(exec(), rows, file.path), on_last_rank(), message);
    }
}

TEST(DistributedFiles, CopiesWithTheSameEntriesServe) {
    const OwnFile file(is_last_rank()
                           ? "coordinate real symmetric\r\n% a copy\r\n2 2 2\r\n2 1 3.0\r\n1 1 1\r\n"
                           : "coordinate real general\n2 2 3\n1 1 1\n1 2 3\n2 1 3\n");
    expect_same_matrix(mpi::read_csr<double>(exec(), MPI_COMM_WORLD, file.path),
                       read_csr<double>(host(), file.path));
}

TEST(DistributedFiles, UnderflowIsJudgedByTheRowsOfAllRanks) {
    const Spread spread(dealings()[2], 3);
    const auto vectors = [&](const std::string& text) {
        return mpi::read_dense<float>(exec(), spread.partition, OwnFile(text).path);
    };
    const auto matrix = [&](const std::string& entries) {
        return mpi::read_csr<float>(exec(), spread.partition,
                                    OwnFile("coordinate real general\n3 3 4\n" + entries).path);
    };
    const std::string array = "array real general\n3 1\n1e-50\n1e-50\n";
    EXPECT_EQ(spread.whole(AnyDense(vectors(array + "2\n").local()).read()).entries,
              (std::vector<Scalar>{0, 0, 2}));
    EXPECT_ERROR(InvalidInput, vectors(array + "0\n"), "line 3:", "too small", "column 1");
    EXPECT_ERROR(InvalidInput, vectors("coordinate real general\n3 2 2\n1 1 1\n3 2 1e-44\n"),
                 "line 4:", "column 2");

    EXPECT_EQ(matrix("1 1 1\n2 2 1\n3 3 1\n1 3 1e-50\n").global_nonzeros(), 4);
    EXPECT_ERROR(InvalidInput, matrix("1 1 1\n2 2 1\n3 1 1\n1 3 1e-50\n"), "line 6:", "column 3");
    EXPECT_ERROR(InvalidInput, matrix("1 1 1\n2 2 1\n1 3 1\n3 3 1e-50\n"), "line 6:", "row 3");
}

template <Value V>
void expect_serial_answer(const mpi::Csr<V>& shared, const Csr<V>& whole, const SolverOptions& options = {}) {
    const Matrix model = AnyCsr(whole).read();
    const Block b = reachable_rhs(model, type_of<V>);
    ASSERT_TRUE(solves(AnySolver(exec(), whole, options).solve(b), type_of<V>, model, b));
    const AnySolver solver(exec(), shared, options);
    EXPECT_TRUE(solves(Spread(shared.row_partition()).solve(solver, b), type_of<V>, model, b))
        << to_json(solver.as<Solver<V>>().decision());
}

TEST(DistributedAuto, SolvesGeneratedProblems) {
    for (const char* spec :
         {"poisson:30", "diffusion:30", "convection:30", "mesh:28", "unstructured:28", "elasticity:14"}) {
        SCOPED_TRACE(spec);
        expect_serial_answer(mpi::generate_problem(exec(), MPI_COMM_WORLD, spec),
                             generate_problem(exec(), spec));
    }
}

TEST_EACH(LongDistributedAuto, SolvesRealMatrices, file, data_files()) {
    if (file.path.empty()) GTEST_SKIP() << "HORNBEAM_TEST_DATA is not set";
    const auto check = [&]<class V>(V /*type*/) {
        expect_serial_answer(mpi::read_csr<V>(exec(), MPI_COMM_WORLD, file.path),
                             read_csr<V>(exec(), file.path));
    };
    file.kind == "complex" ? check(Scalar{}) : check(0.0);
}

}  // namespace
}  // namespace hornbeam::test
